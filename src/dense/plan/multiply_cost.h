/* What a schedule needs in memory, and an estimate of its time on the busiest rank. */
#pragma once

#include "dense/plan/boxes.h"
#include "dense/plan/schedule.h"

typedef struct {
    Schedule schedule;
    weft_algorithm algorithm;
    bool is_small, uses_3m;
    Boxes boxes[FEEDS];
    int64_t panel_bytes[2]; /* where pieces of A and B are put together */
    int64_t crossed_bytes;  /* and where a part of C that the diagonal crosses is computed */
    int64_t workspace_bytes;
    int64_t resident_bytes; /* those, and the neighbours' messages that are read at one time */
    double seconds;
} MultiplyPlan;

/* Along a dimension, the piece of a tile that the 3M method has room for; 0 if it is not used. */
int64_t multiply_split_side(const MultiplyPlan *plan, Index index);

/* Fills in all that follows from the stationary operand, the dimensions and the tiles. */
void multiply_cost(const MultiplyProblem *problem, const Machine *machine, MultiplyPlan *plan);

/* The part of that time which no choice of classes and tiles can save. */
double multiply_floor(const MultiplyProblem *problem, const Machine *machine,
                      const Schedule *schedule);
