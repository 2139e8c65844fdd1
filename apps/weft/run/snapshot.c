#include "run/inputs.h"

#include <stdlib.h>

/* The case's memory check did not count a snapshot, so it may take an eighth of what is free. */
static bool take_room(MPI_Comm ranks, const weft_context *context, int64_t bytes,
                      Snapshot *snapshot) {
    const bool is_spare =
        8 * bytes * weft_node(context, WEFT_NODE_RANKS) < weft_node(context, WEFT_NODE_FREE_BYTES);
    snapshot->values = is_spare ? malloc((size_t)bytes + 1) : NULL;
    return all_find(ranks, snapshot->values) && snapshot->values;
}

/* ---- Dense: each rank has whole columns ---- */

static weft_layout by_columns(MPI_Comm ranks, const weft_matrix *matrix) {
    const weft_layout own = weft_matrix_layout(matrix);
    return (weft_layout){own.rows, own.columns, own.rows + 1,
                         .block_columns = own.columns / size_of(ranks) + 1};
}

static Outcome copy_columns(MPI_Comm ranks, weft_context *context, const Snapshot *snapshot,
                            weft_matrix *matrix, bool packs) {
    const weft_layout layout = by_columns(ranks, matrix);
    weft_grid *grid = NULL;
    weft_matrix *copy = NULL;
    weft_grid_create(context, 1, size_of(ranks), WEFT_ROW_MAJOR, &grid);
    weft_matrix_wrap(grid, weft_matrix_type(matrix), &layout, snapshot->values, layout.rows, &copy);
    const weft_status status = weft_copy(context, WEFT_OP_N, weft_real(1), packs ? matrix : copy,
                                         weft_real(0), packs ? copy : matrix);
    weft_matrix_free(copy);
    weft_grid_free(grid);
    return from_library(status);
}

static bool pack_dense(MPI_Comm ranks, weft_context *context, weft_matrix *matrix,
                       Snapshot *snapshot) {
    const weft_layout layout = by_columns(ranks, matrix);
    const int64_t bytes =
        layout.block_rows * layout.block_columns * weft_type_size(weft_matrix_type(matrix));
    return take_room(ranks, context, bytes, snapshot) &&
           copy_columns(ranks, context, snapshot, matrix, true) == SUCCESS;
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

static void note_layout(const weft_sparse *matrix, Snapshot *snapshot) {
    weft_grid_position(weft_sparse_grid(matrix), &snapshot->position[ROW],
                       &snapshot->position[COLUMN]);
    for (int d = ROW; d <= COLUMN; d++) {
        const weft_blocking blocking = blocking_of(matrix, d);
        snapshot->owners[d] = allocate((size_t)blocking.count, sizeof(int));
        memcpy(snapshot->owners[d], blocking.owners, (size_t)blocking.count * sizeof(int));
    }
}

static bool pack_sparse(MPI_Comm ranks, const weft_context *context, const weft_sparse *matrix,
                        Snapshot *snapshot) {
    size_t bytes = 0;
    for (weft_block block = {0}; weft_sparse_next(matrix, &block);) {
        bytes += block_bytes(matrix, block.row, block.column);
    }
    if (!take_room(ranks, context, (int64_t)bytes, snapshot)) {
        return false;
    }
    note_layout(matrix, snapshot);
    snapshot->blocks = allocate((size_t)weft_sparse_local_blocks(matrix), sizeof *snapshot->blocks);
    char *values = snapshot->values;
    for (weft_block block = {0}; weft_sparse_next(matrix, &block); snapshot->block_count++) {
        snapshot->blocks[snapshot->block_count][ROW] = block.row;
        snapshot->blocks[snapshot->block_count][COLUMN] = block.column;
        values = mempcpy(values, block.values, block_bytes(matrix, block.row, block.column));
    }
    return true;
}

static Outcome lend_blocks(const Snapshot *snapshot, weft_sparse *matrix) {
    char *values = snapshot->values;
    for (int64_t i = 0; i < snapshot->block_count; i++) {
        const int *place = snapshot->blocks[i];
        CHECK(from_library(weft_sparse_borrow(matrix, place[ROW], place[COLUMN], values)));
        values += block_bytes(matrix, place[ROW], place[COLUMN]);
    }
    return SUCCESS;
}

static Outcome unpack_sparse(MPI_Comm ranks, weft_context *context, const Snapshot *snapshot,
                             weft_sparse *matrix) {
    weft_blocking blockings[2] = {blocking_of(matrix, ROW), blocking_of(matrix, COLUMN)};
    blockings[ROW].owners = snapshot->owners[ROW];
    blockings[COLUMN].owners = snapshot->owners[COLUMN];
    weft_grid *grid = NULL;
    weft_sparse *copy = NULL;
    CHECK(from_library(weft_grid_create_from_positions(context, snapshot->position[ROW],
                                                       snapshot->position[COLUMN], &grid)));
    Outcome outcome = from_library(weft_sparse_create(grid, weft_sparse_type(matrix),
                                                      &blockings[ROW], &blockings[COLUMN], &copy));
    outcome = outcome == SUCCESS ? agree(ranks, lend_blocks(snapshot, copy)) : outcome;
    if (outcome == SUCCESS) {
        outcome = from_library(
            weft_sparse_add(context, WEFT_OP_N, weft_real(1), copy, weft_real(0), matrix));
    }
    weft_sparse_free(copy);
    weft_grid_free(grid);
    return outcome;
}

bool snapshot_pack(MPI_Comm ranks, weft_context *context, DenseOrSparse matrix,
                   Snapshot *snapshot) {
    *snapshot = (Snapshot){0};
    const bool is_packed = matrix.dense ? pack_dense(ranks, context, matrix.dense, snapshot)
                                        : pack_sparse(ranks, context, matrix.sparse, snapshot);
    if (!is_packed) {
        snapshot_free(snapshot);
    }
    return is_packed;
}

Outcome snapshot_unpack(MPI_Comm ranks, weft_context *context, const Snapshot *snapshot,
                        DenseOrSparse matrix) {
    return matrix.dense ? copy_columns(ranks, context, snapshot, matrix.dense, false)
                        : unpack_sparse(ranks, context, snapshot, matrix.sparse);
}

void snapshot_free(Snapshot *snapshot) {
    free(snapshot->values);
    free(snapshot->blocks);
    free(snapshot->owners[ROW]);
    free(snapshot->owners[COLUMN]);
    *snapshot = (Snapshot){0};
}
