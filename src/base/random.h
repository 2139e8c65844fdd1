/* Random values that depend only on a seed and a place. docs/jobs.md defines them, and they must
 * never change. */
#pragma once

#include "weft.h"

/* Output number `index`, from 0, of the SplitMix64 generator that starts in `state`. */
static inline uint64_t split_mix(uint64_t state, int64_t index) {
    uint64_t bits = state + ((uint64_t)index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* In [-1, 1), with no more digits than the type holds, so that none is rounded up to 1. */
static inline double uniform(uint64_t bits, int64_t type) {
    return type == WEFT_FLOAT32 || type == WEFT_COMPLEX64
               ? (double)(int64_t)(bits >> 40) * 0x1p-23 - 1
               : (double)(int64_t)(bits >> 11) * 0x1p-52 - 1;
}

static inline uint64_t random_column(int64_t seed, int stream, int64_t column) {
    return split_mix(split_mix((uint64_t)seed, stream), column);
}

static inline weft_scalar random_element(uint64_t column, int64_t row, int64_t type) {
    const int is_complex = type == WEFT_COMPLEX64 || type == WEFT_COMPLEX128;
    return (weft_scalar){uniform(split_mix(column, 2 * row), type),
                         is_complex ? uniform(split_mix(column, 2 * row + 1), type) : 0};
}
