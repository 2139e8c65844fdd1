/* Running a multiply's plan. */
#pragma once

#include "dense/multiply_plan.h"

typedef struct {
    weft_op ops[2];
    weft_scalar alpha, beta;
    const weft_matrix *inputs[2];
    weft_matrix *c;
    MultiplyProblem problem;
    MultiplyPlan plan;
} Multiply;

/* Collective. The workspace must be reserved. Nothing can fail from here on. */
void multiply_run(weft_context *context, const Multiply *multiply);
