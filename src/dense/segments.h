/* Passes over the elements that a rank stores of a matrix on the host, on all of its threads. */
#pragma once

#include "base/element.h"
#include "dense/matrix.h"

/* Elements that lie one after the other, from a local row and column on. */
typedef struct {
    int64_t row, column, count;
    char *values;
    bool has_image;   /* they also stand for their mirror image */
    bool is_diagonal; /* one element of a view's diagonal, which may count as another value */
} Segment;

enum { MOST_SHARES = 64, SHARE_TOTALS = 3 };

/* `totals` are the thread's own, and start as zeros. */
typedef void SegmentTask(const weft_matrix *matrix, const Segment *segment, const void *user,
                         double totals[SHARE_TOTALS]);

typedef struct {
    SegmentTask *task;
    const void *user;
    bool joins_columns; /* a segment may run on into the next columns */
    int shares;
    double totals[MOST_SHARES][SHARE_TOTALS];
} Pass;

/* Sets the shares and their totals. Floating-point traps are suspended meanwhile. */
void segments_visit(const weft_matrix *matrix, Pass *pass);

/* The global rows of a segment that lies in one column. */
typedef struct {
    int64_t row, block_end, block, gap;
} RowWalk;

static inline RowWalk row_walk_start(const weft_matrix *matrix, const Segment *segment) {
    const Axis *axis = &matrix->distribution.dimensions[ROWS].axis;
    const int64_t row = axis_global(axis, matrix->parts[ROWS], segment->row);
    return (RowWalk){row, axis_block_from(axis, matrix->parts[ROWS], row).end, axis->block,
                     axis_cycle(axis) - axis->block};
}

static inline void row_walk_next(RowWalk *walk) {
    if (++walk->row == walk->block_end) {
        walk->row += walk->gap;
        walk->block_end = walk->row + walk->block;
    }
}

/* What an element of the diagonal counts as. */
static inline weft_scalar diagonal_value(const weft_matrix *matrix, const void *element) {
    if (matrix->band.diagonal == DIAGONAL_ONE) {
        return weft_real(1);
    }
    const weft_scalar value = element_load(matrix->type, element, 0);
    return matrix->band.diagonal == DIAGONAL_REAL ? weft_real(value.real) : value;
}

static inline char *matrix_element(const weft_matrix *matrix, int64_t row, int64_t column) {
    return matrix->data + (row + column * matrix->stride) * elements[matrix->type].bytes;
}

/* Of a matrix that is replicated, only one copy enters a sum. */
static inline bool matrix_counts_here(const weft_matrix *matrix) {
    return distribution_is_first_copy(&matrix->distribution, matrix->grid->position);
}

weft_status matrix_check_on_host(const weft_matrix *matrix);

/* Collective, unless the matrix is NULL. It must be on the host, and `status` OK on every rank. */
weft_status matrix_agree(const weft_matrix *matrix, weft_status status, uint64_t signature);
