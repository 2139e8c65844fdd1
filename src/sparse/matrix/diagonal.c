/* The elements (i, i), however rows and columns are cut. */
#include "base/status.h"
#include "base/traps.h"
#include "dense/operands.h"
#include "sparse/matrix/storage.h"

#include <string.h>

/* The most numbers in one reduction. */
enum { INTS_AT_ONCE = 1 << 20 };

/* A stretch of the diagonal that lies in one of the rank's blocks. Start with all zeros. */
typedef struct {
    Range elements;
    int local_row, block[2];
    int64_t first, step; /* of its elements in the block */
} Crossing;

static int64_t diagonal_length(const weft_sparse *matrix) {
    return smaller(weft_sparse_rows(matrix), weft_sparse_columns(matrix));
}

static bool next_crossing(const weft_sparse *matrix, Crossing *crossing) {
    const Blocking *rows = &matrix->blockings[ROWS];
    const Blocking *columns = &matrix->blockings[COLUMNS];
    while (crossing->local_row < rows->own_count) {
        const int row = rows->own[crossing->local_row];
        const int64_t begin = larger(crossing->elements.end, rows->starts[row]);
        if (begin >= smaller(rows->starts[row + 1], diagonal_length(matrix))) {
            crossing->local_row++;
            continue;
        }
        const int column = blocking_find(columns, begin);
        *crossing = (Crossing){{begin, smaller(rows->starts[row + 1], columns->starts[column + 1])},
                               crossing->local_row,
                               {row, column},
                               begin - rows->starts[row] +
                                   (begin - columns->starts[column]) * rows->sizes[row],
                               rows->sizes[row] + 1};
        if (columns->owners[column] == matrix->grid->position[COLUMNS]) {
            return true;
        }
    }
    return false;
}

static int64_t place_of(const Crossing *crossing, int64_t element) {
    return crossing->first + (element - crossing->elements.begin) * crossing->step;
}

static char *values_of(const weft_sparse *matrix, const Crossing *crossing) {
    return weft_sparse_get(matrix, crossing->block[ROWS], crossing->block[COLUMNS]);
}

weft_scalar weft_sparse_trace(const weft_sparse *matrix) {
    weft_scalar own = {0, 0};
    for (Crossing crossing = {0}; next_crossing(matrix, &crossing);) {
        const char *values = values_of(matrix, &crossing);
        for (int64_t i = crossing.elements.begin; values && i < crossing.elements.end; i++) {
            own = scalar_sum(own, element_load(matrix->type, values, place_of(&crossing, i)));
        }
    }
    double sum[2] = {own.real, own.imaginary};
    comm_sum_reals(&matrix->grid->context->comm, sum, 2);
    return (weft_scalar){sum[0], sum[1]};
}

static weft_status agree_on(const weft_sparse *matrix, weft_status status, weft_scalar value) {
    return comm_agree_on(&matrix->grid->context->comm, status,
                         operands_hash_scalars(sparse_signature(matrix), value, value));
}

static weft_status agree_on_vector(const weft_sparse *matrix, const void *values) {
    return agree_on(matrix,
                    values || diagonal_length(matrix) == 0
                        ? WEFT_OK
                        : FAIL(WEFT_ERROR_ARGUMENT, "the diagonal's values are NULL"),
                    weft_real(0));
}

weft_status weft_sparse_get_diagonal(const weft_sparse *matrix, void *values) {
    TRY(agree_on_vector(matrix, values));
    const int64_t bytes = elements[matrix->type].bytes;
    const int64_t ints = diagonal_length(matrix) * bytes / (int64_t)sizeof(int);
    if (ints > 0) {
        memset(values, 0, sizeof(int) * (size_t)ints);
    }
    for (Crossing crossing = {0}; ints > 0 && next_crossing(matrix, &crossing);) {
        const char *block = values_of(matrix, &crossing);
        for (int64_t i = crossing.elements.begin; block && i < crossing.elements.end; i++) {
            memcpy((char *)values + i * bytes, block + place_of(&crossing, i) * bytes,
                   (size_t)bytes);
        }
    }
    /* All but one rank add 0, so a sum of integers keeps every bit. */
    for (int64_t done = 0; done < ints; done += INTS_AT_ONCE) {
        comm_sum_ints(&matrix->grid->context->comm, (int *)values + done,
                      (int)smaller(ints - done, INTS_AT_ONCE));
    }
    return WEFT_OK;
}

/* Collective. No value has changed if it fails. */
static weft_status make_blocks(weft_sparse *matrix) {
    bool has_memory = true;
    for (Crossing crossing = {0}; has_memory && next_crossing(matrix, &crossing);) {
        has_memory = sparse_obtain(matrix, crossing.block[ROWS], crossing.block[COLUMNS]);
    }
    return comm_agree(&matrix->grid->context->comm,
                      has_memory ? WEFT_OK : sparse_out_of_memory(matrix));
}

weft_status weft_sparse_set_diagonal(weft_sparse *matrix, const void *values) {
    TRY(agree_on_vector(matrix, values));
    TRY(make_blocks(matrix));
    const int64_t bytes = elements[matrix->type].bytes;
    for (Crossing crossing = {0}; values && next_crossing(matrix, &crossing);) {
        char *block = values_of(matrix, &crossing);
        for (int64_t i = crossing.elements.begin; i < crossing.elements.end; i++) {
            memcpy(block + place_of(&crossing, i) * bytes, (const char *)values + i * bytes,
                   (size_t)bytes);
        }
    }
    return WEFT_OK;
}

weft_status weft_sparse_add_to_diagonal(weft_sparse *matrix, weft_scalar value) {
    TRY(agree_on(matrix, operands_check_scalars(matrix->type, value, weft_real(0)), value));
    TRY(make_blocks(matrix));
    traps_suspend(1);
    for (Crossing crossing = {0}; next_crossing(matrix, &crossing);) {
        char *block = values_of(matrix, &crossing);
        for (int64_t i = crossing.elements.begin; i < crossing.elements.end; i++) {
            const weft_scalar old = element_load(matrix->type, block, place_of(&crossing, i));
            element_store(matrix->type, block, place_of(&crossing, i), scalar_sum(old, value));
        }
    }
    traps_resume(1);
    return WEFT_OK;
}
