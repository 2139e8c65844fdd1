/* How the speed of a real BLAS depends on a product's shape. */
#pragma once

#include <stdint.h>

/* It was measured with each of m, n and k at 8, 32, 128, 512 and 2048. */
enum { SPEED_SIZES = 5 };

static inline int64_t speed_size(int index) {
    return (int64_t)8 << 2 * index;
}

/* How many times longer the product takes than its flops would at the best speed. At least 1. */
double product_slowdown(int64_t m, int64_t n, int64_t k);
