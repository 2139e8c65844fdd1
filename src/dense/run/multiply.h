/* A multiply before anything moves. None of this sends. */
#pragma once

#include "dense/matrix.h"
#include "dense/plan/multiply_plan.h"

typedef struct {
    weft_op ops[2];
    weft_scalar alpha, beta;
    const weft_matrix *inputs[2];
    weft_matrix *c;
    Budget budget;

    uint64_t signature;
    MultiplyProblem problem;
    Machine machine;
    bool is_small, is_direct;
    MultiplyPlan plan; /* unless it only scales */
} Multiply;

weft_status multiply_check(const weft_context *context, const Multiply *multiply);

/* These take checked arguments. Preparing fills in all that follows from them. */
uint64_t multiply_signature(const weft_context *context, const Multiply *multiply);
bool multiply_only_scales(const Multiply *multiply);
weft_status multiply_prepare(weft_context *context, Multiply *multiply);

void multiply_note_plan(weft_context *context, const MultiplyPlan *plan);
