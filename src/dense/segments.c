#include "dense/segments.h"

#include "base/status.h"
#include "base/traps.h"

#include <string.h>

/* A segment stays in the first cache for a second look. */
enum { SEGMENT_BYTES = 16 << 10 };

static void visit_rows(const weft_matrix *matrix, const Pass *pass, int64_t column, Range rows,
                       double *totals) {
    const int64_t most = SEGMENT_BYTES / elements[matrix->type].bytes;
    for (int64_t row = rows.begin; row < rows.end; row += most) {
        pass->task(matrix,
                   &(Segment){row, column, smaller(most, rows.end - row),
                              matrix_element(matrix, row, column),
                              .has_image = structure_has_mirror(matrix->structure)},
                   pass->user, totals);
    }
}

static void visit_column(const weft_matrix *matrix, const Pass *pass, int64_t column, Range rows,
                         double *totals) {
    if (matrix->structure == WEFT_GENERAL) {
        visit_rows(matrix, pass, column, rows, totals);
        return;
    }
    const Axis *axis = &matrix->distribution.dimensions[ROWS].axis;
    const int64_t index = weft_matrix_global_column(matrix, column);
    const int64_t above = axis_count_below(axis, matrix->parts[ROWS], smaller(index, axis->extent));
    const int64_t below =
        axis_count_below(axis, matrix->parts[ROWS], smaller(index + 1, axis->extent));
    const Range stored =
        band_is_lower(&matrix->band) ? (Range){below, matrix->local[ROWS]} : (Range){0, above};
    visit_rows(matrix, pass, column, range_intersection(rows, stored), totals);
    if (range_length(range_intersection(rows, (Range){above, below})) > 0) {
        pass->task(matrix,
                   &(Segment){above, column, 1, matrix_element(matrix, above, column),
                              .is_diagonal = true},
                   pass->user, totals);
    }
}

/* Threads take columns in turns, which balances a triangle, or else parts of each column. */
static void visit_share(const weft_matrix *matrix, Pass *pass, int share) {
    enum { LEAST_COLUMNS_EACH = 16 };
    const bool is_one_column = pass->joins_columns && matrix->structure == WEFT_GENERAL &&
                               matrix->stride == matrix->local[ROWS];
    const int64_t columns = is_one_column ? 1 : matrix->local[COLUMNS];
    const int64_t rows = matrix->local[ROWS] * (is_one_column ? matrix->local[COLUMNS] : 1);
    const int shares = pass->shares;
    const bool takes_turns = columns >= (int64_t)LEAST_COLUMNS_EACH * shares;
    const Range own = takes_turns ? (Range){0, rows}
                                  : (Range){rows * share / shares, rows * (share + 1) / shares};
    double totals[SHARE_TOTALS] = {0};
    for (int64_t j = takes_turns ? share : 0; j < columns; j += takes_turns ? shares : 1) {
        visit_column(matrix, pass, j, own, totals);
    }
    memcpy(pass->totals[share], totals, sizeof totals);
}

void segments_visit(const weft_matrix *matrix, Pass *pass) {
    const Backend *backend = &matrix->grid->context->backend;
    const int64_t bytes =
        matrix->local[ROWS] * matrix->local[COLUMNS] * elements[matrix->type].bytes;
    pass->shares = bytes > 0 ? (int)smaller(backend_copy_threads(backend, bytes), MOST_SHARES) : 0;
    const int team = pass->shares > 1 ? backend->threads : 1;
    traps_suspend(team);
#pragma omp parallel for num_threads(team)
    for (int share = 0; share < pass->shares; share++) {
        visit_share(matrix, pass, share);
    }
    traps_resume(team);
}

weft_status matrix_check_on_host(const weft_matrix *matrix) {
    return !matrix ? FAIL(WEFT_ERROR_ARGUMENT, "the matrix is NULL")
           : matrix->is_on_device
               ? FAIL(WEFT_ERROR_ARGUMENT, "the matrix lies on a device: copy it to the host")
               : WEFT_OK;
}

weft_status matrix_agree(const weft_matrix *matrix, weft_status status, uint64_t signature) {
    TRY(matrix ? WEFT_OK : matrix_check_on_host(matrix));
    return comm_agree_on(&matrix->grid->context->comm,
                         status == WEFT_OK ? matrix_check_on_host(matrix) : status,
                         hash_add(signature, (int64_t)matrix_signature(matrix)));
}
