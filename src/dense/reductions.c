/* Numbers that sum up a whole dense matrix, or two. */
#include "backend/squares.h"
#include "base/status.h"
#include "base/traps.h"
#include "dense/segments.h"

#include <math.h>

static const Backend *backend_of(const weft_matrix *matrix) {
    return &matrix->grid->context->backend;
}

/* Collective. */
static void sum_up(const weft_matrix *matrix, Pass *pass, double sums[SHARE_TOTALS]) {
    if (matrix_counts_here(matrix)) {
        segments_visit(matrix, pass);
    }
    traps_suspend(1);
    for (int total = 0; total < SHARE_TOTALS; total++) {
        sums[total] = 0;
        for (int share = 0; share < pass->shares; share++) {
            sums[total] += pass->totals[share][total];
        }
    }
    comm_sum_reals(&matrix->grid->context->comm, sums, SHARE_TOTALS);
    traps_resume(1);
}

static void add_squares(const weft_matrix *matrix, const Segment *segment, const void *user,
                        double totals[SHARE_TOTALS]) {
    (void)user;
    double squares[SQUARE_RANGES] = {0};
    if (segment->is_diagonal) {
        const weft_scalar value = diagonal_value(matrix, segment->values);
        squares_add(squares, backend_of(matrix), WEFT_COMPLEX128, &value, 1);
    } else {
        squares_add(squares, backend_of(matrix), matrix->type, segment->values, segment->count);
    }
    for (int range = 0; range < SQUARE_RANGES; range++) {
        totals[range] += (1 + segment->has_image) * squares[range];
    }
}

weft_status weft_matrix_norm(const weft_matrix *matrix, double *norm) {
    TRY(matrix_agree(matrix, WEFT_OK, 0));
    double squares[SQUARE_RANGES];
    sum_up(matrix, &(Pass){add_squares, .joins_columns = true}, squares);
    traps_suspend(1);
    *norm = squares_root(squares);
    traps_resume(1);
    return WEFT_OK;
}

static void find_largest(const weft_matrix *matrix, const Segment *segment, const void *user,
                         double totals[SHARE_TOTALS]) {
    (void)user;
    const weft_scalar value =
        segment->is_diagonal ? diagonal_value(matrix, segment->values) : weft_real(0);
    totals[0] = larger_magnitude(
        totals[0],
        segment->is_diagonal
            ? backend_largest(backend_of(matrix), WEFT_COMPLEX128, &value, 1)
            : backend_largest(backend_of(matrix), matrix->type, segment->values, segment->count));
}

weft_status weft_matrix_largest(const weft_matrix *matrix, double *largest) {
    TRY(matrix_agree(matrix, WEFT_OK, 0));
    Pass pass = {find_largest, .joins_columns = true};
    segments_visit(matrix, &pass);
    *largest = 0;
    for (int share = 0; share < pass.shares; share++) {
        *largest = larger_magnitude(*largest, pass.totals[share][0]);
    }
    comm_most_magnitude(&matrix->grid->context->comm, largest);
    return WEFT_OK;
}

/* Mirror images give the same products as their elements, or if Hermitian the conjugates. */
static void add_products(const weft_matrix *a, const Segment *segment, const void *user,
                         double totals[SHARE_TOTALS]) {
    const weft_matrix *b = user;
    const char *other = matrix_element(b, segment->row, segment->column);
    weft_scalar dot;
    if (segment->is_diagonal) {
        const weft_scalar pair[2] = {diagonal_value(a, segment->values), diagonal_value(b, other)};
        dot = backend_dot(backend_of(a), WEFT_COMPLEX128, &pair[0], &pair[1], 1);
    } else {
        dot = backend_dot(backend_of(a), a->type, segment->values, other, segment->count);
    }
    totals[0] += (1 + segment->has_image) * dot.real;
    if (elements[a->type].is_complex && !(segment->has_image && a->structure == WEFT_HERMITIAN)) {
        totals[1] += (1 + segment->has_image) * dot.imaginary;
    }
}

/* Collective. Makes a general copy with the layout of `model`, unless the matrix is one. */
static weft_status make_general_like(const weft_matrix *model, const weft_matrix *matrix,
                                     weft_matrix **copy) {
    const weft_matrix general = matrix_part(model, 0, 0, model->layout.rows, model->layout.columns);
    if (matrix_signature(matrix) == matrix_signature(&general)) {
        return WEFT_OK;
    }
    TRY(weft_matrix_create(model->grid, model->type, &model->layout, copy));
    return weft_copy(model->grid->context, WEFT_OP_N, weft_real(1), matrix, weft_real(0), *copy);
}

static weft_status check_dot(const weft_matrix *a, const weft_matrix *b) {
    if (!a || !b || a->grid->context != b->grid->context || a->type != b->type ||
        a->layout.rows != b->layout.rows || a->layout.columns != b->layout.columns) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "a dot product needs two matrices of one shape, type and context");
    }
    return matrix_check_on_host(b);
}

weft_status weft_matrix_dot(const weft_matrix *a, const weft_matrix *b, weft_scalar *dot) {
    TRY(matrix_agree(a, check_dot(a, b), b ? matrix_signature(b) : 0));
    weft_matrix *copies[2] = {NULL, NULL};
    weft_status status = WEFT_OK;
    if (matrix_signature(a) != matrix_signature(b)) {
        status = make_general_like(a, a, &copies[0]);
        status = status == WEFT_OK ? make_general_like(a, b, &copies[1]) : status;
        a = copies[0] ? copies[0] : a;
        b = copies[1] ? copies[1] : b;
    }
    if (status == WEFT_OK) {
        double sums[SHARE_TOTALS];
        sum_up(a, &(Pass){add_products, b, .joins_columns = a->stride == b->stride}, sums);
        *dot = (weft_scalar){sums[0], sums[1]};
    }
    weft_matrix_free(copies[0]);
    weft_matrix_free(copies[1]);
    return status;
}
