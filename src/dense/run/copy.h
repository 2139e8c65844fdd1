/* A transpose or redistribution: C = alpha op(A) + beta C, on A's band. */
#pragma once

#include "dense/plan/copy_plan.h"
#include "dense/run/transfer.h"

typedef struct {
    weft_op op;
    weft_scalar alpha, beta;
    const weft_matrix *a, *c;
    bool conjugates;     /* though the op is not C */
    bool sums, is_panel; /* as for a CopyProblem */
    int channel;
    Budget budget;

    CopyProblem problem;
    Machine machine;
    CopyPlan plan;
} Copy;

/* Then it needs no plan. */
bool copy_only_scales(const Copy *copy);

/* The first fills in the problem and the machine. The second then plans, for operands with this
 * signature. */
void copy_describe(const weft_context *context, Copy *copy);
weft_status copy_prepare(weft_context *context, Copy *copy, uint64_t signature);

/* Collective. The workspace must be reserved, and any device work begun. The start sends the first
 * round, and only the finish writes C. Other ranks may then need MPI's calls until the close. */
void copy_start(Transfer *transfer, weft_context *context, const Copy *copy);
void copy_finish(Transfer *transfer, weft_context *context, const Copy *copy);
void copy_close(Transfer *transfer, const Copy *copy);
