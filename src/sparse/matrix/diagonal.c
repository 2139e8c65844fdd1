/* The elements (i, i), however rows and columns are cut. */
#include "base/status.h"
#include "base/traps.h"
#include "dense/operands.h"
#include "sparse/matrix/structure.h"

#include <string.h>

static int64_t diagonal_length(const weft_sparse *matrix) {
    return smaller(weft_sparse_rows(matrix), weft_sparse_columns(matrix));
}

/* Goes through the elements (i, i) of the blocks that this rank has. */
typedef struct {
    weft_sparse *matrix;
    bool makes_blocks; /* the missing ones, as zeros */
    bool is_out_of_memory;
    int64_t i;
    char *element;
    int local_row;
    int64_t end,
        step; /* the i at which the present block ends, and the bytes to the next element */
} DiagonalWalk;

static bool next_element(DiagonalWalk *walk) {
    weft_sparse *matrix = walk->matrix;
    const Blocking *rows = &matrix->blockings[ROWS];
    const Blocking *columns = &matrix->blockings[COLUMNS];
    if (++walk->i < walk->end) {
        walk->element += walk->step;
        return true;
    }
    while (walk->local_row < rows->own_count) {
        const int row = rows->own[walk->local_row];
        walk->i = larger(walk->end, rows->starts[row]);
        if (walk->i >= smaller(rows->starts[row + 1], diagonal_length(matrix))) {
            walk->local_row++;
            continue;
        }
        const int column = blocking_find(columns, walk->i);
        const bool makes =
            walk->makes_blocks && columns->owners[column] == matrix->grid->position[COLUMNS];
        char *block =
            makes ? sparse_obtain(matrix, row, column) : weft_sparse_get(matrix, row, column);
        walk->is_out_of_memory |= makes && !block;
        walk->end = smaller(rows->starts[row + 1], columns->starts[column + 1]);
        if (block) {
            const int64_t bytes = elements[matrix->type].bytes;
            walk->element =
                block + bytes * (walk->i - rows->starts[row] +
                                 (walk->i - columns->starts[column]) * rows->sizes[row]);
            walk->step = bytes * (rows->sizes[row] + 1);
            return true;
        }
    }
    return false;
}

weft_scalar weft_sparse_trace(const weft_sparse *matrix) {
    weft_scalar own = {0, 0};
    for (DiagonalWalk walk = {.matrix = (weft_sparse *)matrix}; next_element(&walk);) {
        own = scalar_sum(own, element_load(matrix->type, walk.element, 0));
    }
    double sum[2] = {own.real, own.imaginary};
    comm_sum_reals(&matrix->grid->context->comm, sum, 2);
    return (weft_scalar){sum[0], sum[1]};
}

static weft_status agree_on(const weft_sparse *matrix, weft_status status, weft_scalar value) {
    return comm_agree_on(&matrix->grid->context->comm, status,
                         operands_hash_scalars(sparse_signature(matrix), value, value));
}

static weft_status check_vector(const weft_sparse *matrix, const void *values) {
    return values || diagonal_length(matrix) == 0
               ? WEFT_OK
               : FAIL(WEFT_ERROR_ARGUMENT, "the diagonal's values are NULL");
}

static weft_status check_element(const weft_sparse *matrix, weft_scalar value) {
    if (matrix->structure == WEFT_ANTISYMMETRIC && !scalar_is(value, 0)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the diagonal of an antisymmetric matrix must stay 0");
    }
    TRY(operands_check_scalars(matrix->type, value, weft_real(0)));
    return sparse_check_factor(matrix, "the diagonal", value);
}

static weft_status check_elements(const weft_sparse *matrix, const void *values) {
    weft_status status = check_vector(matrix, values);
    const int64_t count = values && sparse_has_mirror(matrix) ? diagonal_length(matrix) : 0;
    traps_suspend(1);
    for (int64_t i = 0; status == WEFT_OK && i < count; i++) {
        status = check_element(matrix, element_load(matrix->type, values, i));
    }
    traps_resume(1);
    return status;
}

weft_status weft_sparse_get_diagonal(const weft_sparse *matrix, void *values) {
    TRY(agree_on(matrix, check_vector(matrix, values), weft_real(0)));
    const int64_t bytes = elements[matrix->type].bytes;
    if (diagonal_length(matrix) == 0) {
        return WEFT_OK;
    }
    memset(values, 0, (size_t)(diagonal_length(matrix) * bytes));
    for (DiagonalWalk walk = {.matrix = (weft_sparse *)matrix}; next_element(&walk);) {
        memcpy((char *)values + walk.i * bytes, walk.element, (size_t)bytes);
    }
    comm_merge(&matrix->grid->context->comm, values, diagonal_length(matrix) * bytes);
    return WEFT_OK;
}

/* Collective. No value has changed if it fails. */
static weft_status make_blocks(weft_sparse *matrix) {
    DiagonalWalk walk = {matrix, .makes_blocks = true};
    while (next_element(&walk) && !walk.is_out_of_memory) {
    }
    return comm_agree(&matrix->grid->context->comm,
                      walk.is_out_of_memory ? sparse_out_of_memory(matrix) : WEFT_OK);
}

weft_status weft_sparse_set_diagonal(weft_sparse *matrix, const void *values) {
    TRY(agree_on(matrix, check_elements(matrix, values), weft_real(0)));
    TRY(make_blocks(matrix));
    const int64_t bytes = elements[matrix->type].bytes;
    for (DiagonalWalk walk = {.matrix = matrix}; values && next_element(&walk);) {
        memcpy(walk.element, (const char *)values + walk.i * bytes, (size_t)bytes);
    }
    return WEFT_OK;
}

weft_status weft_sparse_add_to_diagonal(weft_sparse *matrix, weft_scalar value) {
    TRY(agree_on(matrix, check_element(matrix, value), value));
    TRY(make_blocks(matrix));
    traps_suspend(1);
    for (DiagonalWalk walk = {.matrix = matrix}; next_element(&walk);) {
        const weft_scalar old = element_load(matrix->type, walk.element, 0);
        element_store(matrix->type, walk.element, 0, scalar_sum(old, value));
    }
    traps_resume(1);
    return WEFT_OK;
}
