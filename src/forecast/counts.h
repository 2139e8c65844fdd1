/* What each rank would compute and send in some steps, worked out without running them. */
#pragma once

#include "dense/algorithms/sequence.h"

/* Doubles, since a plan may be absurd; they are exact up to 2^53. */
typedef struct {
    double sent, received; /* elements */
    double messages;       /* sent */
} Traffic;

/* Adds every rank's traffic along a redistribution, without going through its rounds. The time
 * follows the ranks and the blocks along each dimension, and for broadcasts the pairs of a sender
 * and a node. A rank of the masked side takes each round `repeats[part]` times, by
 * its part of the mask; without a mask `repeats` is NULL. It refuses what would take too long. */
weft_status traffic_count(const Redistribution *redistribution, const double *repeats, int ranks,
                          Nodes nodes, Traffic *traffic);

typedef struct {
    const weft_context *context;
    double *products; /* by rank, the multiply-adds that count */
    Traffic *traffic;
} RankCounts;

weft_status rank_counts_add(RankCounts *counts, const Step *step, const BoundStep *bound);

/* The products that a rank makes along diagonals and throws away. They have no formula, so they
 * are counted only for the rank that is asked about. */
double rank_wasted_products(const Sequence *sequence, int rank);
