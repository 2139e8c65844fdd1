/* The elements (i, i) of a dense matrix. */
#include "base/status.h"
#include "base/traps.h"
#include "dense/operands.h"
#include "dense/run/local.h"
#include "dense/segments.h"

#include <string.h>

static int64_t diagonal_length(const weft_matrix *matrix) {
    return smaller(matrix->layout.rows, matrix->layout.columns);
}

/* Goes through those that this rank has. */
typedef struct {
    const weft_matrix *matrix;
    int64_t next_column; /* a local one */
    int64_t i;
    char *element;
} DiagonalWalk;

static bool next_element(DiagonalWalk *walk) {
    const weft_matrix *matrix = walk->matrix;
    const Axis *rows = &matrix->distribution.dimensions[ROWS].axis;
    while (walk->next_column < matrix->local[COLUMNS]) {
        const int64_t column = walk->next_column++;
        walk->i = weft_matrix_global_column(matrix, column);
        if (walk->i >= rows->extent) {
            return false;
        }
        if (axis_owner(rows, walk->i) == matrix->parts[ROWS]) {
            walk->element = matrix_element(
                matrix, axis_count_below(rows, matrix->parts[ROWS], walk->i), column);
            return true;
        }
    }
    return false;
}

weft_status weft_matrix_trace(const weft_matrix *matrix, weft_scalar *trace) {
    TRY(matrix_agree(matrix, WEFT_OK, 0));
    traps_suspend(1);
    weft_scalar own = {0, 0};
    for (DiagonalWalk walk = {.matrix = matrix};
         matrix_counts_here(matrix) && next_element(&walk);) {
        own = scalar_sum(own, diagonal_value(matrix, walk.element));
    }
    double sum[2] = {own.real, own.imaginary};
    comm_sum_reals(&matrix->grid->context->comm, sum, 2);
    traps_resume(1);
    *trace = (weft_scalar){sum[0], sum[1]};
    return WEFT_OK;
}

static weft_status check_vector(const weft_matrix *matrix, const void *values) {
    return values || !matrix || diagonal_length(matrix) == 0
               ? WEFT_OK
               : FAIL(WEFT_ERROR_ARGUMENT, "the diagonal's values are NULL");
}

weft_status weft_matrix_get_diagonal(const weft_matrix *matrix, void *values) {
    TRY(matrix_agree(matrix, check_vector(matrix, values), 0));
    const int64_t bytes = diagonal_length(matrix) * elements[matrix->type].bytes;
    if (bytes == 0) {
        return WEFT_OK;
    }
    memset(values, 0, (size_t)bytes);
    traps_suspend(1);
    for (DiagonalWalk walk = {.matrix = matrix};
         matrix_counts_here(matrix) && next_element(&walk);) {
        element_store(matrix->type, values, walk.i, diagonal_value(matrix, walk.element));
    }
    traps_resume(1);
    comm_merge(&matrix->grid->context->comm, values, bytes);
    return WEFT_OK;
}

static weft_status check_element(const weft_matrix *matrix, weft_scalar value) {
    TRY(matrix_check_on_host(matrix));
    if (matrix->band.diagonal == DIAGONAL_ONE) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the diagonal of a unit-triangular view is not stored");
    }
    if (matrix->band.diagonal == DIAGONAL_REAL && value.imaginary != 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the diagonal of a hermitian view must stay real");
    }
    return operands_check_scalars(matrix->type, value, weft_real(0));
}

static weft_status check_elements(const weft_matrix *matrix, const void *values) {
    TRY(check_element(matrix, weft_real(0)));
    weft_status status = check_vector(matrix, values);
    const int64_t count =
        values && matrix->band.diagonal == DIAGONAL_REAL ? diagonal_length(matrix) : 0;
    traps_suspend(1);
    for (int64_t i = 0; status == WEFT_OK && i < count; i++) {
        status = check_element(matrix, element_load(matrix->type, values, i));
    }
    traps_resume(1);
    return status;
}

weft_status weft_matrix_set_diagonal(weft_matrix *matrix, const void *values) {
    TRY(matrix_agree(matrix, check_elements(matrix, values), 0));
    const int64_t bytes = elements[matrix->type].bytes;
    for (DiagonalWalk walk = {.matrix = matrix}; values && next_element(&walk);) {
        memcpy(walk.element, (const char *)values + walk.i * bytes, (size_t)bytes);
    }
    return WEFT_OK;
}

static void add_to_diagonal(const weft_matrix *matrix, weft_scalar value) {
    traps_suspend(1);
    for (DiagonalWalk walk = {.matrix = matrix}; next_element(&walk);) {
        element_store(matrix->type, walk.element, 0,
                      scalar_sum(diagonal_value(matrix, walk.element), value));
    }
    traps_resume(1);
}

weft_status weft_matrix_add_to_diagonal(weft_matrix *matrix, weft_scalar value) {
    TRY(matrix_agree(matrix, check_element(matrix, value), operands_hash_scalars(0, value, value)));
    add_to_diagonal(matrix, value);
    return WEFT_OK;
}

weft_status weft_matrix_set_identity(weft_matrix *matrix) {
    TRY(matrix_check_on_host(matrix));
    local_scale(matrix->grid->context, matrix, weft_real(0));
    if (matrix->band.diagonal != DIAGONAL_ONE) {
        add_to_diagonal(matrix, weft_real(1));
    }
    return WEFT_OK;
}
