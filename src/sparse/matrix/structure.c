#include "sparse/matrix/structure.h"

#include "base/status.h"

#include <string.h>

weft_status sparse_check_factor(const weft_sparse *matrix, const char *name, weft_scalar factor) {
    return sparse_mirror(matrix).conjugates && factor.imaginary != 0
               ? FAIL(WEFT_ERROR_ARGUMENT,
                      "%s must be real, or the matrix would not stay Hermitian", name)
               : WEFT_OK;
}

/* ---- The diagonal's blocks ---- */

static void clear_other_triangle(const weft_sparse *matrix, char *values, int64_t size) {
    const int64_t bytes = elements[matrix->type].bytes;
    for (int64_t j = 0; j < size; j++) {
        const Range rows = matrix->is_upper ? (Range){j + 1, size} : (Range){0, j};
        memset(values + (rows.begin + j * size) * bytes, 0, (size_t)(range_length(rows) * bytes));
    }
}

/* Column j's part of the other triangle is the mirror image of row j's stored part. */
static void mirror_triangle(const weft_sparse *matrix, char *values, int64_t size) {
    const int64_t bytes = elements[matrix->type].bytes;
    const BlockOp mirror = sparse_mirror(matrix);
    for (int64_t j = 0; j < size; j++) {
        const Range rows = matrix->is_upper ? (Range){j + 1, size} : (Range){0, j};
        if (rows.begin < rows.end) {
            const BlockCopy copy = {values + (j + rows.begin * size) * bytes,
                                    values + (rows.begin + j * size) * bytes,
                                    size,
                                    size,
                                    (int)range_length(rows),
                                    1};
            block_op_copy(matrix, mirror, &copy);
        }
        const int64_t cleared = mirror.negates ? bytes : mirror.conjugates ? bytes / 2 : 0;
        memset(values + (j + j * size + 1) * bytes - cleared, 0, (size_t)cleared);
    }
}

void sparse_complete_block(const weft_sparse *matrix, int index, void *values) {
    const int size = matrix->blockings[ROWS].sizes[index];
    if (sparse_has_mirror(matrix)) {
        mirror_triangle(matrix, values, size);
    } else {
        clear_other_triangle(matrix, values, size);
    }
}

void sparse_complete_diagonal(weft_sparse *matrix, bool has_unset) {
    if (matrix->structure == WEFT_GENERAL) {
        return;
    }
    EACH_OCCUPIED_ROW(matrix, row) {
        const int index = matrix->blockings[ROWS].own[row];
        Block *block = rows_find(matrix->rows, &matrix->unsorted, row, index);
        if (block && !(has_unset && block->mark == BLOCK_UNSET)) {
            sparse_complete_block(matrix, index, block->values);
            block->norm_bound = 0;
        }
    }
}
