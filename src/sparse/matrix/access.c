/* Asking about a matrix, and putting, getting and visiting a rank's blocks. */
#include "base/status.h"
#include "sparse/matrix/structure.h"

#include <string.h>

int weft_sparse_owner(const weft_sparse *matrix, int row, int column) {
    const Blocking *blockings = matrix->blockings;
    if (row < 0 || row >= blockings[ROWS].count || column < 0 ||
        column >= blockings[COLUMNS].count) {
        return -1;
    }
    const BlockIndex position = sparse_position(matrix, row, column);
    return grid_rank_at(matrix->grid, blockings[ROWS].owners[position.row],
                        blockings[COLUMNS].owners[position.column]);
}

weft_type weft_sparse_type(const weft_sparse *matrix) {
    return matrix->type;
}

weft_structure weft_sparse_structure(const weft_sparse *matrix) {
    return matrix->structure;
}

weft_triangle weft_sparse_triangle(const weft_sparse *matrix) {
    return matrix->is_upper ? WEFT_UPPER : WEFT_LOWER;
}

const weft_grid *weft_sparse_grid(const weft_sparse *matrix) {
    return matrix->grid;
}

int64_t weft_sparse_rows(const weft_sparse *matrix) {
    return blocking_extent(&matrix->blockings[ROWS]);
}

int64_t weft_sparse_columns(const weft_sparse *matrix) {
    return blocking_extent(&matrix->blockings[COLUMNS]);
}

weft_blocking weft_sparse_row_blocking(const weft_sparse *matrix) {
    return blocking_as_given(&matrix->blockings[ROWS]);
}

weft_blocking weft_sparse_column_blocking(const weft_sparse *matrix) {
    return blocking_as_given(&matrix->blockings[COLUMNS]);
}

static weft_status check_own(const weft_sparse *matrix, int row, int column) {
    const int owner = weft_sparse_owner(matrix, row, column);
    if (owner < 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "block (%d, %d) is outside a matrix of %d x %d blocks",
                    row, column, matrix->blockings[ROWS].count, matrix->blockings[COLUMNS].count);
    }
    if (!sparse_stores(matrix, row, column)) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "block (%d, %d) is outside the %s triangle, which this %s matrix stores", row,
                    column, matrix->is_upper ? "upper" : "lower",
                    weft_structure_name(matrix->structure));
    }
    if (owner != matrix->grid->context->comm.rank) {
        return FAIL(WEFT_ERROR_ARGUMENT, "block (%d, %d) belongs to rank %d, not to rank %d", row,
                    column, owner, matrix->grid->context->comm.rank);
    }
    return WEFT_OK;
}

weft_status weft_sparse_put(weft_sparse *matrix, int row, int column, const void *values) {
    TRY(check_own(matrix, row, column));
    const Block *block = sparse_place(matrix, row, column, NULL, &(bool){0});
    if (!block) {
        return sparse_out_of_memory(matrix);
    }
    if (values) {
        memmove(block->values, values, (size_t)sparse_bytes_at(matrix, row, column));
    } else {
        memset(block->values, 0, (size_t)sparse_bytes_at(matrix, row, column));
    }
    if (row == column && matrix->structure != WEFT_GENERAL) {
        sparse_complete_block(matrix, row, block->values);
    }
    return WEFT_OK;
}

weft_status weft_sparse_reserve(weft_sparse *matrix, int64_t count, const int *rows,
                                const int *columns) {
    if (count < 0 || (count > 0 && (!rows || !columns))) {
        return FAIL(WEFT_ERROR_ARGUMENT, "blocks to reserve need a count of 0 or more, and lists");
    }
    for (int64_t i = 0; i < count; i++) {
        TRY(check_own(matrix, rows[i], columns[i]));
    }
    for (int64_t i = 0; i < count; i++) {
        if (!sparse_obtain(matrix, rows[i], columns[i])) {
            return sparse_out_of_memory(matrix);
        }
    }
    return WEFT_OK;
}

weft_status weft_sparse_borrow(weft_sparse *matrix, int row, int column, void *values) {
    TRY(check_own(matrix, row, column));
    const int alignment = elements[matrix->type].bytes / (1 + elements[matrix->type].is_complex);
    if ((!values && sparse_bytes_at(matrix, row, column) > 0) ||
        (uintptr_t)values % alignment != 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "block (%d, %d) needs an address that is a multiple of %d",
                    row, column, alignment);
    }
    Block *block = sparse_place(matrix, row, column, values, &(bool){0});
    if (!block) {
        return sparse_out_of_memory(matrix);
    }
    block->values = values ? values : block->values;
    matrix->has_borrowed = true;
    return WEFT_OK;
}

void *weft_sparse_get(const weft_sparse *matrix, int row, int column) {
    if (weft_sparse_owner(matrix, row, column) != matrix->grid->context->comm.rank ||
        !sparse_stores(matrix, row, column)) {
        return NULL;
    }
    const BlockIndex position = sparse_position(matrix, row, column);
    const Block *block = rows_find(matrix->rows, &matrix->unsorted,
                                   matrix->blockings[ROWS].locals[position.row], position.column);
    return block ? block->values : NULL;
}

int weft_sparse_next(const weft_sparse *matrix, weft_block *block) {
    sparse_sort(matrix);
    const int end = sparse_row_count(matrix);
    for (int local_row = block->cursor[0], place = block->cursor[1]; local_row < end;
         local_row = sparse_next_row(matrix, local_row + 1, end), place = 0) {
        if (place < matrix->rows[local_row].count) {
            const Blocking *rows = &matrix->blockings[ROWS];
            const Blocking *columns = &matrix->blockings[COLUMNS];
            const Block *found = &matrix->rows[local_row].blocks[place];
            const BlockIndex at = sparse_stored_at(matrix, rows->own[local_row], found->column);
            *block = (weft_block){at.row,
                                  at.column,
                                  rows->sizes[at.row],
                                  columns->sizes[at.column],
                                  rows->starts[at.row],
                                  columns->starts[at.column],
                                  found->values,
                                  {local_row, place + 1}};
            return 1;
        }
    }
    return 0;
}

int64_t weft_sparse_local_blocks(const weft_sparse *matrix) {
    int64_t count = 0;
    EACH_OCCUPIED_ROW(matrix, row) {
        count += matrix->rows[row].count;
    }
    return count;
}

void weft_sparse_clear(weft_sparse *matrix) {
    EACH_OCCUPIED_ROW(matrix, row) {
        matrix->rows[row].count = 0;
    }
    memset(matrix->occupied, 0, sizeof(uint64_t) * (size_t)bits_words(sparse_row_count(matrix)));
    rows_sort(matrix->rows,
              &matrix->unsorted); /* the rows are empty, so this only frees the table */
    arena_empty(&matrix->arena);
    matrix->has_borrowed = false;
}
