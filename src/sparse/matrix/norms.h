/* Norms of blocks, whose squares may lie beyond the range of float, or of double. */
#pragma once

#include "sparse/matrix/storage.h"

#include <float.h>

/* For the filter's test, which is made in float. A factor that had underflowed there would drop a
 * product however large the other factors were, so a small one is rounded up. */
static inline float filter_factor(double square) {
    return square > 0 && square < FLT_MIN ? FLT_MIN : (float)square;
}

/* A block in a panel has its squared norm as such a factor, or with a minus sign a lower bound on
 * that. A bound from one element shows for most products that they pass the filter, so a block is
 * measured only when one might not, and is then about to be used anyway. Measuring all blocks
 * as they are packed makes the long-k benchmark take 1.13 times as long. */
#define UNKNOWN_NORM (-0.0F)

static inline float norm_bound_of(weft_type type, const void *values) {
    const double first = element_load(type, values, 0).real;
    return -filter_factor(first * first);
}

float norm_of(const Backend *backend, weft_type type, const void *values, int64_t count);

/* False for NaN. */
bool norm_is_below(const weft_sparse *matrix, const void *values, int64_t count, double norm);
