#include "run/parcel.h"

#include <stdlib.h>

/* The case's memory check did not count a parcel, so it may take an eighth of what is free. */
static bool take_room(MPI_Comm ranks, const weft_context *context, int64_t bytes, Parcel *parcel) {
    const bool is_spare =
        8 * bytes * weft_node(context, WEFT_NODE_RANKS) < weft_node(context, WEFT_NODE_FREE_BYTES);
    parcel->values = is_spare ? malloc((size_t)bytes + 1) : NULL;
    return all_find(ranks, parcel->values) && parcel->values;
}

/* ---- Dense: each rank has whole columns ---- */

static weft_layout by_columns(MPI_Comm ranks, const weft_matrix *matrix) {
    const weft_layout own = weft_matrix_layout(matrix);
    return (weft_layout){own.rows, own.columns, own.rows + 1,
                         .block_columns = own.columns / size_of(ranks) + 1};
}

static Outcome copy_columns(MPI_Comm ranks, weft_context *context, const Parcel *parcel,
                            weft_matrix *matrix, bool packs) {
    const weft_layout layout = by_columns(ranks, matrix);
    weft_grid *grid = NULL;
    weft_matrix *copy = NULL;
    weft_grid_create(context, 1, size_of(ranks), WEFT_ROW_MAJOR, &grid);
    weft_matrix_wrap(grid, weft_matrix_type(matrix), &layout, parcel->values, layout.rows, &copy);
    const weft_status status = weft_copy(context, WEFT_OP_N, weft_real(1), packs ? matrix : copy,
                                         weft_real(0), packs ? copy : matrix);
    weft_matrix_free(copy);
    weft_grid_free(grid);
    return from_library(status);
}

static bool pack_dense(MPI_Comm ranks, weft_context *context, weft_matrix *matrix, Parcel *parcel) {
    const weft_layout layout = by_columns(ranks, matrix);
    const int64_t bytes =
        layout.block_rows * layout.block_columns * weft_type_size(weft_matrix_type(matrix));
    return take_room(ranks, context, bytes, parcel) &&
           copy_columns(ranks, context, parcel, matrix, true) == SUCCESS;
}

/* ---- Block-sparse: each rank has the blocks that it had ---- */

static weft_blocking blocking_of(const weft_sparse *matrix, int dimension) {
    return dimension == ROW ? weft_sparse_row_blocking(matrix)
                            : weft_sparse_column_blocking(matrix);
}

static size_t block_bytes(const weft_sparse *matrix, int row, int column) {
    return (size_t)blocking_of(matrix, ROW).sizes[row] *
           (size_t)blocking_of(matrix, COLUMN).sizes[column] *
           (size_t)weft_type_size(weft_sparse_type(matrix));
}

static void note_layout(const weft_sparse *matrix, Parcel *parcel) {
    weft_grid_position(weft_sparse_grid(matrix), &parcel->position[ROW], &parcel->position[COLUMN]);
    for (int d = ROW; d <= COLUMN; d++) {
        const weft_blocking blocking = blocking_of(matrix, d);
        parcel->owners[d] = allocate((size_t)blocking.count, sizeof(int));
        memcpy(parcel->owners[d], blocking.owners, (size_t)blocking.count * sizeof(int));
    }
}

static bool pack_sparse(MPI_Comm ranks, const weft_context *context, const weft_sparse *matrix,
                        Parcel *parcel) {
    size_t bytes = 0;
    for (weft_block block = {0}; weft_sparse_next(matrix, &block);) {
        bytes += block_bytes(matrix, block.row, block.column);
    }
    if (!take_room(ranks, context, (int64_t)bytes, parcel)) {
        return false;
    }
    note_layout(matrix, parcel);
    parcel->blocks = allocate((size_t)weft_sparse_local_blocks(matrix), sizeof *parcel->blocks);
    char *values = parcel->values;
    for (weft_block block = {0}; weft_sparse_next(matrix, &block); parcel->block_count++) {
        parcel->blocks[parcel->block_count][ROW] = block.row;
        parcel->blocks[parcel->block_count][COLUMN] = block.column;
        values = mempcpy(values, block.values, block_bytes(matrix, block.row, block.column));
    }
    return true;
}

static Outcome lend_blocks(const Parcel *parcel, weft_sparse *matrix) {
    char *values = parcel->values;
    for (int64_t i = 0; i < parcel->block_count; i++) {
        const int *place = parcel->blocks[i];
        CHECK(from_library(weft_sparse_borrow(matrix, place[ROW], place[COLUMN], values)));
        values += block_bytes(matrix, place[ROW], place[COLUMN]);
    }
    return SUCCESS;
}

static Outcome unpack_sparse(MPI_Comm ranks, weft_context *context, const Parcel *parcel,
                             weft_sparse *matrix) {
    weft_blocking blockings[2] = {blocking_of(matrix, ROW), blocking_of(matrix, COLUMN)};
    blockings[ROW].owners = parcel->owners[ROW];
    blockings[COLUMN].owners = parcel->owners[COLUMN];
    weft_grid *grid = NULL;
    weft_sparse *copy = NULL;
    CHECK(from_library(weft_grid_create_from_positions(context, parcel->position[ROW],
                                                       parcel->position[COLUMN], &grid)));
    Outcome outcome = from_library(weft_sparse_create(grid, weft_sparse_type(matrix),
                                                      &blockings[ROW], &blockings[COLUMN], &copy));
    outcome = outcome == SUCCESS ? agree(ranks, lend_blocks(parcel, copy)) : outcome;
    if (outcome == SUCCESS) {
        outcome = from_library(
            weft_sparse_add(context, WEFT_OP_N, weft_real(1), copy, weft_real(0), matrix));
    }
    weft_sparse_free(copy);
    weft_grid_free(grid);
    return outcome;
}

bool parcel_pack(MPI_Comm ranks, weft_context *context, AnyMatrix matrix, Parcel *parcel) {
    *parcel = (Parcel){0};
    const bool is_packed = matrix.dense ? pack_dense(ranks, context, matrix.dense, parcel)
                                        : pack_sparse(ranks, context, matrix.sparse, parcel);
    if (!is_packed) {
        parcel_free(parcel);
    }
    return is_packed;
}

Outcome parcel_unpack(MPI_Comm ranks, weft_context *context, const Parcel *parcel,
                      AnyMatrix matrix) {
    return matrix.dense ? copy_columns(ranks, context, parcel, matrix.dense, false)
                        : unpack_sparse(ranks, context, parcel, matrix.sparse);
}

void parcel_free(Parcel *parcel) {
    free(parcel->values);
    free(parcel->blocks);
    free(parcel->owners[ROW]);
    free(parcel->owners[COLUMN]);
    *parcel = (Parcel){0};
}
