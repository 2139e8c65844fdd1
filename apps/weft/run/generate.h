/* Generated matrices. docs/jobs.md defines the random values, which must never change. */
#pragma once

#include "run/piece.h"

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

/* The generator's streams: 0 to 2 are the operands' values, and three more their patterns. */
enum { PROBE_STREAM = OPERANDS, PATTERN_STREAM };

/* For verifying: from 0.5 to 1, with either sign. One near 0 would hide what it multiplies. */
#define LEAST_WEIGHT 0.5
double probe_weight(const Job *job, int64_t index);

weft_scalar generated_value(const Job *job, int operand, int64_t row, int64_t column);
void generate(const Job *job, int operand, const Piece *piece);
