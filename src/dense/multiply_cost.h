/* What a schedule needs in memory, and an estimate of its time on the busiest rank. */
#pragma once

#include "dense/schedule.h"

typedef struct {
    Schedule schedule;
    Boxes boxes[OPERANDS];
    int64_t panel_bytes[2]; /* where pieces of A and B are put together */
    int64_t workspace_bytes;
    double seconds;
} MultiplyPlan;

/* Fills in all that follows from the stationary operand, the dimensions and the tiles. */
void multiply_cost(const MultiplyProblem *problem, const Machine *machine, MultiplyPlan *plan);
