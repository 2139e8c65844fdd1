/* What each rank would compute and send in some steps, worked out without running them. */
#pragma once

#include "dense/algorithms/sequence.h"

/* Doubles, since a plan may be absurd; they are exact up to 2^53. */
typedef struct {
    double sent, received; /* elements */
    double messages;       /* sent */
} Traffic;

typedef struct {
    const weft_context *context;
    double *products; /* by rank, the multiply-adds that count */
    Traffic *traffic;
} RankCounts;

/* Adds every rank's traffic along a redistribution, without going through its rounds, or refuses if
 * that would take too long. A rank of the masked side takes each round `repeats[part]` times, by
 * its part of the mask; without a mask `repeats` is NULL. */
weft_status traffic_count(RankCounts *counts, const Redistribution *redistribution,
                          const double *repeats);

weft_status rank_counts_add(RankCounts *counts, const Step *step, const BoundStep *bound);

/* The products that a rank makes along diagonals and throws away. They have no formula, so they
 * are counted only for the rank that is asked about. */
double rank_wasted_products(const Sequence *sequence, int rank);
