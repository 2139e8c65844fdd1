/* Running a multiply's plan. */
#pragma once

#include "dense/run/device_work.h"
#include "dense/run/multiply.h"

static inline const weft_matrix *multiply_operand(const Multiply *multiply, Operand operand) {
    return operand == C ? multiply->c : multiply->inputs[operand];
}

static inline bool multiply_has_residents(const Multiply *multiply) {
    return multiply->inputs[A]->is_on_device || multiply->inputs[B]->is_on_device ||
           multiply->c->is_on_device;
}

/* The device memory in which the plan puts together the panels of matrices that lie there. */
int64_t multiply_device_panel_bytes(const Multiply *multiply);

/* Collective. The workspace must be reserved. Only a device can still fail. */
weft_status multiply_run(weft_context *context, const Multiply *multiply);
