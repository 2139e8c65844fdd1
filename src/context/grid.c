#include "base/status.h"
#include "context/context.h"

#include <inttypes.h>
#include <stdlib.h>

static weft_status allocate(weft_context *context, int rows, int columns, int cells,
                            weft_grid **grid) {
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
    TRY(allocate(context, rows, columns, 0, grid));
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

weft_status weft_grid_create_mapped(weft_context *context, int rows, int columns, const int *ranks,
                                    weft_grid **grid) {
    *grid = NULL;
    weft_grid *made = NULL;
    TRY(allocate(context, rows, columns, context ? 2 * context->comm.ranks : 0, &made));
    const weft_status status = invert(ranks, rows * columns, made->cells, context->comm.ranks);
    if (status != WEFT_OK) {
        free(made);
        return status;
    }
    place(made, context, grid_make(rows, columns, false, made->cells, context->comm.ranks));
    *grid = made;
    return WEFT_OK;
}

void weft_grid_free(weft_grid *grid) {
    free(grid);
}

void weft_grid_position(const weft_grid *grid, int *row, int *column) {
    *row = grid->position[ROWS];
    *column = grid->position[COLUMNS];
}

int grid_rank_at(const weft_grid *grid, int row, int column) {
    return grid_rank(&grid->map, (int[]){row, column});
}
