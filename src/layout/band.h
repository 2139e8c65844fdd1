/* The elements of a matrix between two of its diagonals: a triangle, or what two have in common.
 *
 * Local indices rise with global ones. So a rectangle of global ranges is a rectangle on every
 * rank, and a band is cut into rectangles that lie inside it and a few small ones that its edge
 * crosses. */
#pragma once

#include "layout/overlap.h"

/* How the main diagonal is read. */
typedef enum { DIAGONAL_AS_STORED, DIAGONAL_REAL, DIAGONAL_ONE } Diagonal;

/* Zeroed, it is the whole matrix. */
typedef struct {
    bool is_partial;
    Diagonal diagonal;
    int64_t least, most; /* of row - column */
    int64_t middle;      /* row - column on the main diagonal, which a view may have left */
} Band;

Band band_triangle(bool is_lower, Diagonal diagonal);

/* These four take a triangle. Only the first keeps how the diagonal is read. */
Band band_diagonal(const Band *triangle);
Band band_as_stored(const Band *triangle);
Band band_without_diagonal(const Band *triangle);
Band band_complement(const Band *triangle);

/* The elements of a matrix with this band that a call gives values to. */
static inline Band band_written(const Band *band) {
    return band->diagonal == DIAGONAL_ONE ? band_without_diagonal(band) : band_as_stored(band);
}

static inline bool band_is_lower(const Band *triangle) {
    return triangle->least + triangle->most > 0;
}

Band band_transposed(const Band *band);

/* As a view that starts at (row, column) sees it. */
Band band_from(const Band *band, int64_t row, int64_t column);

/* The diagonal is read as in the first. */
Band band_intersection(const Band *first, const Band *second);

/* The rows that it has in a column, or the columns in a row. They may reach past the matrix. */
Range band_across(const Band *band, int dimension, int64_t other_index);

/* Narrows a rectangle to the least one with the same part of the band. False if that is none. */
bool band_trim(const Band *band, Range ranges[2]);

/* Whether all of a rectangle is in the band, and is read as it is stored. */
bool band_covers(const Band *band, const Range ranges[2]);

/* Where to cut a trimmed rectangle that is not covered. It has two rows or columns at least. */
int64_t band_choose_cut(const Band *band, const Range ranges[2], int *dimension);

/* How many of its elements lie in the product of two overlaps. `axes` goes by dimension and Side.
 * The time follows the blocks in one period of the four axes. */
double band_count(const Band *band, const Axis axes[2][2], const Overlap overlaps[2]);

uint64_t band_signature(const Band *band, uint64_t hash);
