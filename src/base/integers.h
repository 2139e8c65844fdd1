/* Small 64-bit helpers. */
#pragma once

#include <stdint.h>

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline int64_t round_up(int64_t value, int64_t multiple) {
    return divide_up(value, multiple) * multiple;
}

/* Stands for "too large". A few dozen of these still add up without overflow. */
#define SATURATED ((int64_t)1 << 56)

static inline int64_t saturating_product(int64_t a, int64_t b) {
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? SATURATED : smaller(product, SATURATED);
}

/* Of two positive numbers; saturates. */
static inline int64_t least_common_multiple(int64_t a, int64_t b) {
    int64_t divisor = a;
    for (int64_t rest = b; rest != 0;) {
        const int64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return saturating_product(a / divisor, b);
}

/* How many of some rising numbers are below a value. */
static inline int count_below(const int *rising, int count, int64_t value) {
    int low = 0;
    for (int high = count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (rising[middle] < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Which of `count` consecutive ranges holds an index; `count` for one past the last. They have
 * count + 1 starts. */
static inline int range_holding(const int64_t *starts, int count, int64_t index) {
    int low = 0;
    for (int high = count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (starts[middle + 1] <= index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Folds one more value into a hash. The constant is 2^64 over the golden ratio. */
static inline uint64_t hash_add(uint64_t hash, int64_t value) {
    hash = (hash ^ (uint64_t)value) * 0x9e3779b97f4a7c15U + 1;
    return hash ^ (hash >> 29);
}
