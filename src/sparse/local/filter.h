/* The filter's rule for one product, in float and in one order, so that all paths agree.
 *
 * Threads may measure the same block of B at once. They find the same norm, and a test gives the
 * same with a bound, so no result depends on who was first. */
#pragma once

#include "sparse/matrix/norms.h"
#include "sparse/plan/product.h"

#include <math.h>

static inline float shared_norm(const Block *block) {
    float norm;
    __atomic_load(&block->norm, &norm, __ATOMIC_RELAXED);
    return norm;
}

/* Measures a panel's block, unless that has been done. */
static inline float exact_norm(const SparseProduct *product, Block *block, int rows, int columns) {
    float norm = shared_norm(block);
    if (signbit(norm)) {
        norm = norm_of(&product->context->backend, product->type, block->values,
                       (int64_t)rows * columns);
        __atomic_store(&block->norm, &norm, __ATOMIC_RELAXED);
    }
    return norm;
}

/* The part of the test that is the same for all products of one block of A. */
typedef struct {
    float factor, threshold;
} Filter;

static inline Filter filter_for(const SparseProduct *product, float a_norm, float threshold) {
    return (Filter){filter_factor(product->alpha_squared * fabsf(a_norm)), threshold};
}

/* With bounds for norms, false is sure and true is not. */
static inline bool filter_drops(Filter filter, float b_norm) {
    return filter.factor * fabsf(b_norm) < filter.threshold;
}

/* The sure test for blocks of m x k and k x n. `filter` is A's, and is kept up to date. */
static inline bool filter_drops_blocks(const SparseProduct *product, Filter *filter, Block *a,
                                       Block *b, int m, const uint16_t *n, int k) {
    if (__builtin_expect(!filter_drops(*filter, shared_norm(b)), true)) {
        return false;
    }
    if (signbit(a->norm)) {
        *filter = filter_for(product, exact_norm(product, a, m, k), filter->threshold);
    }
    return filter_drops(*filter, exact_norm(product, b, k, *n));
}
