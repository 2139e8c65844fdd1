/* Whether a general matrix has a structure. */
#include "base/status.h"
#include "base/traps.h"
#include "dense/segments.h"

#include <stdlib.h>
#include <string.h>

/* Collective. Whether a task that counts faults in its first total finds none in a triangle. */
static bool finds_no_fault(const weft_matrix *matrix, bool is_lower, SegmentTask *task,
                           const void *user) {
    weft_matrix triangle = *matrix;
    triangle.structure = WEFT_TRIANGULAR;
    triangle.band = structure_band(WEFT_TRIANGULAR, matrix->type, is_lower);
    Pass pass = {task, .user = user};
    segments_visit(&triangle, &pass);
    int64_t has_fault = false;
    for (int share = 0; share < pass.shares; share++) {
        has_fault |= pass.totals[share][0] > 0;
    }
    comm_most(&matrix->grid->context->comm, &has_fault, 1);
    return !has_fault;
}

static weft_status check_general(const weft_matrix *matrix, bool must_be_square) {
    return !matrix || (matrix->structure == WEFT_GENERAL &&
                       (!must_be_square || matrix->layout.rows == matrix->layout.columns))
               ? WEFT_OK
               : FAIL(WEFT_ERROR_ARGUMENT, "the matrix must be general%s",
                      must_be_square ? " and square" : "");
}

static void count_nonzeros(const weft_matrix *matrix, const Segment *segment, const void *user,
                           double totals[SHARE_TOTALS]) {
    (void)user;
    totals[0] += totals[0] == 0 && !segment->is_diagonal &&
                 backend_largest(&matrix->grid->context->backend, matrix->type, segment->values,
                                 segment->count) != 0;
}

weft_status weft_matrix_is_triangular(const weft_matrix *matrix, weft_triangle triangle, int *is) {
    const weft_status status =
        structure_check_choice(WEFT_TRIANGULAR, triangle, WEFT_ANTISYMMETRIC, "dense");
    TRY(matrix_agree(matrix, status == WEFT_OK ? check_general(matrix, false) : status, triangle));
    *is = finds_no_fault(matrix, triangle != WEFT_LOWER, count_nonzeros, NULL);
    return WEFT_OK;
}

typedef struct {
    const weft_matrix *mirror;
    const double *roots; /* of each column's largest magnitude */
    double tolerance;
} Comparison;

static void count_differences(const weft_matrix *matrix, const Segment *segment, const void *user,
                              double totals[SHARE_TOTALS]) {
    const Comparison *comparison = user;
    const char *images = matrix_element(comparison->mirror, segment->row, segment->column);
    if (totals[0] > 0 || memcmp(segment->values, images,
                                (size_t)(segment->count * elements[matrix->type].bytes)) == 0) {
        return;
    }
    const double bound = comparison->tolerance *
                         comparison->roots[weft_matrix_global_column(matrix, segment->column)];
    RowWalk rows = row_walk_start(matrix, segment);
    for (int64_t i = 0; i < segment->count; i++, row_walk_next(&rows)) {
        const weft_scalar a = element_load(matrix->type, segment->values, i);
        const weft_scalar b = element_load(matrix->type, images, i);
        const double most = bound * comparison->roots[rows.row];
        totals[0] += fabs(a.real - b.real) + fabs(a.imaginary - b.imaginary) > most &&
                     hypot(a.real - b.real, a.imaginary - b.imaginary) > most;
    }
}

/* Collective. False if an element is not finite. */
static bool find_roots(const weft_matrix *matrix, double *roots) {
    const weft_context *context = matrix->grid->context;
    traps_suspend(1);
    for (int64_t j = 0; j < matrix->local[COLUMNS] && matrix->local[ROWS] > 0; j++) {
        const double largest = backend_largest(&context->backend, matrix->type,
                                               matrix_element(matrix, 0, j), matrix->local[ROWS]);
        roots[weft_matrix_global_column(matrix, j)] = isnan(largest) ? INFINITY : sqrt(largest);
    }
    comm_most_reals(&context->comm, roots, (int)matrix->layout.columns);
    traps_resume(1);
    return backend_is_finite(&context->backend, WEFT_FLOAT64, roots, matrix->layout.columns, 1, 1);
}

weft_status weft_matrix_is_hermitian(const weft_matrix *matrix, double tolerance, int *is) {
    double *roots = matrix ? calloc((size_t)matrix->layout.columns + 1, sizeof *roots) : NULL;
    weft_matrix *mirror = NULL;
    weft_status status = matrix_agree(
        matrix, roots ? check_general(matrix, true) : FAIL(WEFT_ERROR_MEMORY, "out of memory"), 0);
    if (status == WEFT_OK && matrix) {
        status = weft_matrix_create(matrix->grid, matrix->type, &matrix->layout, &mirror);
    }
    if (status == WEFT_OK && matrix) {
        status =
            weft_copy(matrix->grid->context, WEFT_OP_C, weft_real(1), matrix, weft_real(0), mirror);
    }
    *is = status == WEFT_OK && roots && find_roots(matrix, roots) &&
          finds_no_fault(matrix, true, count_differences, &(Comparison){mirror, roots, tolerance});
    weft_matrix_free(mirror);
    free(roots);
    return status;
}
