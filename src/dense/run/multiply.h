/* A multiply before anything moves: C = alpha op(A) op(B) + beta C. */
#pragma once

#include "dense/plan/multiply_plan.h"
#include "dense/run/local.h"

typedef struct {
    weft_op ops[2];
    weft_scalar alpha, beta;
    const weft_matrix *operands[OPERANDS];
    Budget budget;

    MultiplyProblem problem;
    Machine machine;
    bool is_direct; /* its messages go from device to device */
    MultiplyPlan plan;
} Multiply;

/* Then it needs no plan. */
bool multiply_only_scales(const Multiply *multiply);

/* The first fills in all but the plan. The second then plans, for operands with this signature. */
void multiply_describe(const weft_context *context, Multiply *multiply);
weft_status multiply_prepare(weft_context *context, Multiply *multiply, uint64_t signature);

void multiply_note_plan(weft_context *context, const MultiplyPlan *plan, int64_t steps);

/* The bytes for one panel of an operand, if it ever needs one. */
int64_t multiply_panel_bytes(const Multiply *multiply, Operand operand);

/* The device memory for the panels of a matrix that lies there, and for a direct call's buffers. */
int64_t multiply_device_panel_bytes(const Multiply *multiply, Operand operand);
int64_t multiply_device_buffer_bytes(const Multiply *multiply);

static inline GemmTask multiply_task(const Multiply *multiply, const Place panels[OPERANDS],
                                     const int64_t sizes[DIMENSIONS], weft_scalar beta) {
    return (GemmTask){.type = multiply->problem.type,
                      .op_a = multiply->ops[A],
                      .op_b = multiply->ops[B],
                      .m = sizes[M],
                      .n = sizes[N],
                      .k = sizes[K],
                      .alpha = multiply->alpha,
                      .beta = beta,
                      .a = panels[A].data,
                      .b = panels[B].data,
                      .c = panels[C].data,
                      .a_stride = panels[A].stride,
                      .b_stride = panels[B].stride,
                      .c_stride = panels[C].stride};
}
