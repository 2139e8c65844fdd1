/* What each rank would compute and send in some prepared calls, worked out without running them. */
#pragma once

#include "dense/run/sequence.h"
#include "layout/traffic.h"

typedef struct {
    double useful, executed;
} Flops;

typedef struct {
    const weft_context *context;
    int ranks;
    Flops *flops;
    Traffic *traffic;
    /* For going through a band's messages. */
    Message *messages;
    Overlap *scratch;
    Audience audience;
} RankCounts;

/* False without memory. Close it either way. */
bool rank_counts_open(RankCounts *counts, const weft_context *context, int ranks);
void rank_counts_close(RankCounts *counts);
void rank_counts_clear(RankCounts *counts);

/* These add to it. */
weft_status rank_counts_copy(RankCounts *counts, const Copy *copy);
weft_status rank_counts_multiply(RankCounts *counts, const Multiply *multiply);
void rank_counts_solve(RankCounts *counts, const LeafSolve *leaf);
void rank_counts_leaf(RankCounts *counts, const weft_matrix *leaf, double products);
