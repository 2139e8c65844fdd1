#include "base/status.h"
#include "context/context.h"

#include <inttypes.h>
#include <stdlib.h>

static weft_status check_shape(const weft_context *context, int rows, int columns) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    if (rows < 1 || columns < 1) {
        return FAIL(WEFT_ERROR_ARGUMENT, "a grid of %d x %d has no ranks", rows, columns);
    }
    if ((int64_t)rows * columns > context->comm.ranks) {
        return FAIL(WEFT_ERROR_ARGUMENT, "a %d x %d grid needs %" PRId64 " ranks, but there are %d",
                    rows, columns, (int64_t)rows * columns, context->comm.ranks);
    }
    return WEFT_OK;
}

static weft_status allocate(int cells, weft_grid **grid) {
    *grid = malloc(sizeof(weft_grid) + sizeof(int) * (size_t)cells);
    return *grid ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory for a grid");
}

static void place(weft_grid *grid, weft_context *context, Grid map) {
    grid->context = context;
    grid->map = map;
    grid_position(&grid->map, context->comm.rank, grid->position);
}

weft_status weft_grid_create(weft_context *context, int rows, int columns, weft_order order,
                             weft_grid **grid) {
    *grid = NULL;
    if (order != WEFT_ROW_MAJOR && order != WEFT_COLUMN_MAJOR) {
        return FAIL(WEFT_ERROR_ARGUMENT, "there is no grid order %d", (int)order);
    }
    TRY(check_shape(context, rows, columns));
    TRY(allocate(0, grid));
    place(*grid, context, grid_make(rows, columns, order == WEFT_COLUMN_MAJOR, NULL, 0));
    return WEFT_OK;
}

static weft_status invert(const int *ranks, int count, int *cells, int context_ranks) {
    for (int rank = 0; rank < context_ranks; rank++) {
        cells[rank] = -1;
    }
    for (int cell = 0; cell < count; cell++) {
        const int rank = ranks[cell];
        if (rank < 0 || rank >= context_ranks) {
            return FAIL(WEFT_ERROR_ARGUMENT, "the grid lists rank %d, but there are %d ranks", rank,
                        context_ranks);
        }
        if (cells[rank] >= 0) {
            return FAIL(WEFT_ERROR_ARGUMENT, "the grid lists rank %d twice", rank);
        }
        cells[rank] = cell;
        cells[context_ranks + cell] = rank;
    }
    return WEFT_OK;
}

static bool is_in_order(const int *ranks, int rows, int columns, weft_order order) {
    for (int cell = 0; cell < rows * columns; cell++) {
        const int by_columns = cell % columns * rows + cell / columns;
        if (ranks[cell] != (order == WEFT_ROW_MAJOR ? cell : by_columns)) {
            return false;
        }
    }
    return true;
}

weft_status weft_grid_create_mapped(weft_context *context, int rows, int columns, const int *ranks,
                                    weft_grid **grid) {
    *grid = NULL;
    TRY(check_shape(context, rows, columns));
    /* Only of a plain grid does the planner know in which direction ranks share a node. */
    for (weft_order order = WEFT_ROW_MAJOR; order <= WEFT_COLUMN_MAJOR; order++) {
        if (is_in_order(ranks, rows, columns, order)) {
            return weft_grid_create(context, rows, columns, order, grid);
        }
    }
    weft_grid *made = NULL;
    TRY(allocate(2 * context->comm.ranks, &made));
    int *cells = (int *)(made + 1);
    const weft_status status = invert(ranks, rows * columns, cells, context->comm.ranks);
    if (status != WEFT_OK) {
        free(made);
        return status;
    }
    place(made, context, grid_make(rows, columns, false, cells, context->comm.ranks));
    *grid = made;
    return WEFT_OK;
}

/* `ranks` is scratch, with a place for each rank. */
static weft_status map_positions(weft_context *context, int (*positions)[2], int *ranks,
                                 weft_grid **grid) {
    int shape[2] = {0, 0};
    int members = 0;
    for (int rank = 0; rank < context->comm.ranks; rank++) {
        members += positions[rank][ROWS] >= 0;
        for (int d = ROWS; d <= COLUMNS; d++) {
            shape[d] = positions[rank][d] < shape[d] ? shape[d] : positions[rank][d] + 1;
        }
        ranks[rank] = -1;
    }
    if ((int64_t)shape[ROWS] * shape[COLUMNS] != members) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the positions of %d ranks do not fill a %d x %d grid",
                    members, shape[ROWS], shape[COLUMNS]);
    }
    for (int rank = 0; rank < context->comm.ranks; rank++) {
        const int *position = positions[rank];
        if (position[ROWS] >= 0) {
            int *cell = &ranks[position[ROWS] * shape[COLUMNS] + position[COLUMNS]];
            if (*cell >= 0) {
                return FAIL(WEFT_ERROR_ARGUMENT, "ranks %d and %d are both at (%d, %d)", *cell,
                            rank, position[ROWS], position[COLUMNS]);
            }
            *cell = rank;
        }
    }
    return weft_grid_create_mapped(context, shape[ROWS], shape[COLUMNS], ranks, grid);
}

static weft_status check_position(const Communicator *comm, int row, int column) {
    const bool is_outside = row == -1 && column == -1;
    return is_outside || (row >= 0 && column >= 0 && row < comm->ranks && column < comm->ranks)
               ? WEFT_OK
               : FAIL(WEFT_ERROR_ARGUMENT, "no grid of %d ranks has rank %d's position (%d, %d)",
                      comm->ranks, comm->rank, row, column);
}

weft_status weft_grid_create_from_positions(weft_context *context, int row, int column,
                                            weft_grid **grid) {
    *grid = NULL;
    TRY(check_shape(context, 1, 1));
    const Communicator *comm = &context->comm;
    int(*positions)[2] = calloc((size_t)comm->ranks, sizeof *positions);
    int *ranks = calloc((size_t)comm->ranks, sizeof *ranks);
    weft_status status =
        comm_agree(comm, positions && ranks ? check_position(comm, row, column)
                                            : FAIL(WEFT_ERROR_MEMORY, "out of memory for a grid"));
    if (status == WEFT_OK) {
        positions[comm->rank][ROWS] = row;
        positions[comm->rank][COLUMNS] = column;
        comm_sum_ints(comm, *positions, 2 * comm->ranks);
        status = comm_agree(comm, map_positions(context, positions, ranks, grid));
    }
    if (status != WEFT_OK) {
        weft_grid_free(*grid);
        *grid = NULL;
    }
    free(positions);
    free(ranks);
    return status;
}

void weft_grid_free(weft_grid *grid) {
    free(grid);
}

void weft_grid_position(const weft_grid *grid, int *row, int *column) {
    *row = grid->position[ROWS];
    *column = grid->position[COLUMNS];
}

void grid_flatten(const weft_grid *grid, weft_grid *flat) {
    place(flat, grid->context,
          grid_make(1, grid_size(&grid->map), false, grid->map.cells, grid->context->comm.ranks));
}

void grid_of_one_column(weft_context *context, weft_grid *grid) {
    place(grid, context, grid_make(context->comm.ranks, 1, false, NULL, context->comm.ranks));
}

int grid_rank_at(const weft_grid *grid, int row, int column) {
    return grid_rank(&grid->map, (int[]){row, column});
}
