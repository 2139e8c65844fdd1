/* Running a multiply's plan. */
#pragma once

#include "dense/run/device_work.h"
#include "dense/run/local.h"
#include "dense/run/multiply.h"

static inline const weft_matrix *multiply_operand(const Multiply *multiply, Operand operand) {
    return operand == C ? multiply->c : multiply->inputs[operand];
}

static inline bool multiply_has_residents(const Multiply *multiply) {
    return multiply->inputs[A]->is_on_device || multiply->inputs[B]->is_on_device ||
           multiply->c->is_on_device;
}

static inline GemmTask multiply_task(const Multiply *multiply, const Place panels[OPERANDS],
                                     const int64_t sizes[DIMENSIONS], weft_scalar beta) {
    return (GemmTask){.type = multiply->c->type,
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

/* The device memory for the panels of matrices that lie there, and for a direct call's boxes. */
int64_t multiply_device_panel_bytes(const Multiply *multiply);

/* Collective. The workspace must be reserved. Only a device can still fail. */
weft_status multiply_run(weft_context *context, const Multiply *multiply);
void multiply_run_small(weft_context *context, const Multiply *multiply);
