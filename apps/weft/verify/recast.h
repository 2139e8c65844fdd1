/* A case seen as a multiply of its own matrices in other roles, for the checks that know those. */
#pragma once

#include "run/case.h"

/* `run` points to `job`, and shares the matrices of the original. */
typedef struct {
    Job job;
    Case run;
} Recast;

/* The second product of a rank-2k. */
void recast_exchanged(const Case *run, Recast *recast);

/* A solve, as the multiply that should give B from some solution. Alpha must not be 0. */
void recast_solved(const Case *run, const Matrix *solution, Recast *recast);
