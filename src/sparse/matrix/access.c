/* Putting, getting and visiting a rank's blocks. */
#include "base/status.h"
#include "sparse/matrix/storage.h"

#include <string.h>

int weft_sparse_owner(const weft_sparse *matrix, int row, int column) {
    const Blocking *blockings = matrix->blockings;
    if (row < 0 || row >= blockings[ROWS].count || column < 0 ||
        column >= blockings[COLUMNS].count) {
        return -1;
    }
    return grid_rank_at(matrix->grid, blockings[ROWS].owners[row],
                        blockings[COLUMNS].owners[column]);
}

weft_status weft_sparse_put(weft_sparse *matrix, int row, int column, const void *values) {
    const int owner = weft_sparse_owner(matrix, row, column);
    if (owner < 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "block (%d, %d) is outside a matrix of %d x %d blocks",
                    row, column, matrix->blockings[ROWS].count, matrix->blockings[COLUMNS].count);
    }
    if (owner != matrix->grid->context->comm.rank) {
        return FAIL(WEFT_ERROR_ARGUMENT, "block (%d, %d) belongs to rank %d, not to rank %d", row,
                    column, owner, matrix->grid->context->comm.rank);
    }
    char *block = sparse_obtain(matrix, row, column);
    if (!block) {
        return sparse_out_of_memory(matrix);
    }
    const size_t bytes =
        (size_t)sparse_block_bytes(matrix, matrix->blockings[ROWS].locals[row], column);
    if (values) {
        memmove(block, values, bytes);
    } else {
        memset(block, 0, bytes);
    }
    return WEFT_OK;
}

void *weft_sparse_get(const weft_sparse *matrix, int row, int column) {
    if (weft_sparse_owner(matrix, row, column) != matrix->grid->context->comm.rank) {
        return NULL;
    }
    const BlockRow *list = &matrix->rows[matrix->blockings[ROWS].locals[row]];
    const int place = blocks_find(list->blocks, list->count, column);
    return place < list->count && list->blocks[place].column == column ? list->blocks[place].values
                                                                       : NULL;
}

int weft_sparse_next(const weft_sparse *matrix, weft_block *block) {
    int local_row = block->cursor[0];
    int place = block->cursor[1];
    for (; local_row < sparse_row_count(matrix); local_row++, place = 0) {
        if (place < matrix->rows[local_row].count) {
            const Blocking *rows = &matrix->blockings[ROWS];
            const Blocking *columns = &matrix->blockings[COLUMNS];
            const Block *found = &matrix->rows[local_row].blocks[place];
            const int row = rows->own[local_row];
            *block = (weft_block){row,
                                  found->column,
                                  rows->sizes[row],
                                  columns->sizes[found->column],
                                  rows->starts[row],
                                  columns->starts[found->column],
                                  found->values,
                                  {local_row, place + 1}};
            return 1;
        }
    }
    return 0;
}

int64_t weft_sparse_local_blocks(const weft_sparse *matrix) {
    int64_t count = 0;
    for (int row = 0; row < sparse_row_count(matrix); row++) {
        count += matrix->rows[row].count;
    }
    return count;
}

void weft_sparse_clear(weft_sparse *matrix) {
    for (int row = 0; row < sparse_row_count(matrix); row++) {
        matrix->rows[row].count = 0;
    }
    arena_empty(&matrix->arena);
}
