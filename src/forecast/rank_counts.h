/* What each rank would compute and send in some steps, worked out without running them. */
#pragma once

#include "dense/algorithms/sequence.h"
#include "forecast/traffic.h"

typedef struct {
    const weft_context *context;
    double *products; /* by rank, the multiply-adds that count */
    Traffic *traffic;
} RankCounts;

weft_status rank_counts_add(RankCounts *counts, const Step *step, const BoundStep *bound);

/* The products that a rank makes along diagonals and throws away. They have no formula, so they
 * are counted only for the rank that is asked about. */
double rank_wasted_products(const Sequence *sequence, int rank);
