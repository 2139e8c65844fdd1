/* Norms of blocks, whose squares may lie beyond the range of float, or of double. */
#pragma once

#include "sparse/matrix/storage.h"

#include <float.h>

/* A sum of squares in three ranges, each with its own scale. Sums add up part by part. */
enum { TINY_SQUARES, USUAL_SQUARES, HUGE_SQUARES, SQUARE_RANGES };

void squares_add_block(double squares[SQUARE_RANGES], const weft_sparse *matrix, int row,
                       const Block *block);
double squares_root(const double squares[SQUARE_RANGES]);

/* For the filter's test, which is made in float. A factor that had underflowed there would drop a
 * product however large the other factors were, so a small one is rounded up. */
static inline float filter_factor(double square) {
    return square > 0 && square < FLT_MIN ? FLT_MIN : (float)square;
}

/* The block's squared norm as such a factor. */
float block_filter_factor(const weft_sparse *matrix, int row, const Block *block);

/* False for NaN. */
bool block_is_below(const weft_sparse *matrix, int row, const Block *block, double norm);
