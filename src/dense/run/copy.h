/* A transpose or redistribution, in its stages. Only the last sends. */
#pragma once

#include "dense/matrix.h"
#include "dense/plan/copy_plan.h"

typedef struct {
    weft_op op;
    weft_scalar alpha, beta;
    const weft_matrix *a;
    weft_matrix *c;
    bool conjugates; /* though the op is not C */
    Budget budget;

    uint64_t signature;
    CopyProblem problem;
    Machine machine;
    CopyPlan plan; /* unless it only scales */
} Copy;

weft_status copy_check(const weft_context *context, const Copy *copy);

/* These take checked arguments. Preparing fills in all that follows from them. */
bool copy_only_scales(const Copy *copy);
weft_status copy_prepare(weft_context *context, Copy *copy);

/* Collective. Moves A's band. The workspace must be reserved, and any device work begun. */
void copy_run(weft_context *context, const Copy *copy);
