/* Changes to a dense matrix in which each rank needs only its own elements. */
#include "base/random.h"
#include "base/status.h"
#include "dense/segments.h"

#include <stdlib.h>
#include <string.h>

/* Copies the entries of a whole vector that belong to this rank's rows or columns. */
static void take_own(const weft_matrix *matrix, int d, const char *whole, char *own) {
    const Axis *axis = &matrix->distribution.dimensions[d].axis;
    const int64_t bytes = elements[matrix->type].bytes;
    for (int64_t local = 0, index = 0; local < matrix->local[d];) {
        const Range block = axis_block_from(axis, matrix->parts[d], index);
        const int64_t count = smaller(range_length(block), matrix->local[d] - local);
        memcpy(own + local * bytes, whole + block.begin * bytes, (size_t)(count * bytes));
        local += count;
        index = block.end;
    }
}

typedef struct {
    int dimension;
    char *factors; /* by local index */
} Scaling;

static void scale_segment(const weft_matrix *matrix, const Segment *segment, const void *user,
                          double totals[SHARE_TOTALS]) {
    (void)totals;
    const Scaling *scaling = user;
    const int64_t index = scaling->dimension == ROWS ? segment->row : segment->column;
    backend_scale_each(&matrix->grid->context->backend, matrix->type, segment->values,
                       segment->count, scaling->factors + index * elements[matrix->type].bytes,
                       scaling->dimension == COLUMNS);
}

static weft_status scale_lines(weft_matrix *matrix, int d, const void *factors) {
    TRY(matrix_check_on_host(matrix));
    TRY(structure_check_scaling(matrix->structure, d, factors || matrix_extent(matrix, d) == 0));
    if (matrix_is_empty_here(matrix)) {
        return WEFT_OK;
    }
    const Scaling scaling = {d, malloc((size_t)(matrix->local[d] * elements[matrix->type].bytes))};
    if (!scaling.factors) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for the factors");
    }
    take_own(matrix, d, factors, scaling.factors);
    segments_visit(matrix, &(Pass){scale_segment, .user = &scaling});
    free(scaling.factors);
    return WEFT_OK;
}

weft_status weft_matrix_scale_rows(weft_matrix *matrix, const void *factors) {
    return scale_lines(matrix, ROWS, factors);
}

weft_status weft_matrix_scale_columns(weft_matrix *matrix, const void *factors) {
    return scale_lines(matrix, COLUMNS, factors);
}

static void draw_segment(const weft_matrix *matrix, const Segment *segment, const void *seed,
                         double totals[SHARE_TOTALS]) {
    (void)totals;
    if (segment->is_diagonal && matrix->band.diagonal == DIAGONAL_ONE) {
        return;
    }
    const weft_type type = matrix->type;
    const uint64_t column = random_column(*(const int64_t *)seed, 0,
                                          weft_matrix_global_column(matrix, segment->column));
    RowWalk rows = row_walk_start(matrix, segment);
    for (int64_t i = 0; i < segment->count; i++, row_walk_next(&rows)) {
        element_store(type, segment->values, i, random_element(column, rows.row, type));
    }
    if (segment->is_diagonal) {
        element_store(type, segment->values, 0, diagonal_value(matrix, segment->values));
    }
}

weft_status weft_matrix_set_random(weft_matrix *matrix, int64_t seed) {
    TRY(matrix_check_on_host(matrix));
    segments_visit(matrix, &(Pass){draw_segment, .user = &seed});
    return WEFT_OK;
}
