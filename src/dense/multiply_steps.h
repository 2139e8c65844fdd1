/* Running a multiply's plan. */
#pragma once

#include "dense/multiply.h"

/* Collective. The workspace must be reserved. Nothing can fail from here on. */
void multiply_run(weft_context *context, const Multiply *multiply);
