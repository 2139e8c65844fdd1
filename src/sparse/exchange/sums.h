/* The partial sums of a multiply with layers, and their way into C. Nobody knows beforehand which
 * of their blocks will exist, so the workspace has room for all in one window of m and n. */
#pragma once

#include "sparse/plan/schedule.h"

typedef struct {
    const SparseSchedule *schedule;
    const Workspace *workspace;
    Block *lists;
    char *buffers, *values;
    bool has_failed; /* memory ran out, and C is left alone from then on */
} PartialSums;

/* The first two fields must be set. */
void sums_lay_out(PartialSums *sums, Bump *bump);

/* Collective over a fiber, before the first step of a window of m and n and after its last. One
 * starts the partial sums, with C's pattern if that is retained, and the other adds them to C. In
 * the pass for the pattern, C gets their blocks without memory. */
void sums_begin(PartialSums *sums, const SparseStep *step);
void sums_reduce(PartialSums *sums, const SparseStep *step);
