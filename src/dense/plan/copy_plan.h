/* How C = alpha * op(A) + beta * C is cut into rounds. Planning is pure and needs no MPI. */
#pragma once

#include "base/integers.h"
#include "dense/plan/boxes.h"

typedef struct {
    weft_type type;
    bool transpose;
    Distribution source, target; /* as stored */
    Band band;                   /* of the source, what moves */
} CopyProblem;

/* Dimensions are the source's. */
typedef struct {
    Side cut[2];
    int64_t tile[2], windows[2];
    Boxes boxes;
    Spread spread;
    bool may_merge;  /* a round's messages may be transposed together */
    bool lies_right; /* each rank has in A just what its part of C needs */
} CopyPlan;

/* The matrix must not be empty. */
weft_status copy_plan(const CopyProblem *problem, const Machine *machine, CopyPlan *plan);

Redistribution copy_redistribution(const CopyProblem *problem, const CopyPlan *plan);

static inline int64_t copy_rounds(const CopyPlan *plan) {
    return saturating_product(plan->windows[ROWS], plan->windows[COLUMNS]);
}

Round copy_round(const CopyPlan *plan, int64_t number);
