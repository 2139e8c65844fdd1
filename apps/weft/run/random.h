/* Random numbers that depend only on a state and an index, whichever rank draws them. */
#pragma once

#include "job/job.h"

/* Output number `index` of the SplitMix64 generator that starts from `state`. */
static inline uint64_t split_mix(uint64_t state, int64_t index) {
    uint64_t bits = state + ((uint64_t)index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* In [-1, 1), with no more digits than the type holds, so that none is rounded up to 1. */
static inline double uniform(uint64_t bits, int64_t type) {
    return is_single(type) ? (double)(int64_t)(bits >> 40) * 0x1p-23 - 1
                           : (double)(int64_t)(bits >> 11) * 0x1p-52 - 1;
}
