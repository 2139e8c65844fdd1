/* A call of one of the solvers, for weft.h and for weft_plan.h. */
#pragma once

#include "dense/run/sequence.h"

typedef struct {
    weft_solver solver;
    weft_matrix *a;            /* which is overwritten */
    const weft_matrix *factor; /* if the solver takes one beside that */
} SolverCall;

static inline bool solver_takes_factor(weft_solver solver) {
    return solver == WEFT_CHOLESKY_SOLVE || solver == WEFT_REDUCE_BY_INVERSE ||
           solver == WEFT_REDUCE_BY_FACTOR;
}

weft_status solver_check(const weft_context *context, const SolverCall *call);

/* The call must have been checked, and must outlive the script. */
Script solver_script(const SolverCall *call);
