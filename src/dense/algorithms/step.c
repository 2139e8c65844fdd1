#include "dense/algorithms/step.h"

/* The step keeps an input's op, and sees it as it is stored. */
static void take(Step *step, Operand operand, View view) {
    if (operand != C) {
        step->ops[operand] = view.op;
    }
    view.op = WEFT_OP_N;
    view.is_reversed = false;
    step->views[operand] = view;
}

Step copy_step(weft_op op, weft_scalar alpha, View a, weft_scalar beta, View c) {
    Step step = {STEP_COPY, .alpha = alpha, beta};
    take(&step, A, view_op(c.op, view_op(op, a)));
    take(&step, C, c);
    return step;
}

/* C^T = B^T A^T. */
Step multiply_step(weft_scalar alpha, View a, View b, weft_scalar beta, View c) {
    Step step = {STEP_MULTIPLY, .alpha = alpha, beta};
    take(&step, c.op == WEFT_OP_N ? A : B, view_op(c.op, a));
    take(&step, c.op == WEFT_OP_N ? B : A, view_op(c.op, b));
    take(&step, C, c);
    return step;
}

Step product_step(weft_scalar alpha, View a, View b, View c) {
    Step step = multiply_step(alpha, a, b, weft_real(1), c);
    step.kind = STEP_PRODUCT;
    return step;
}

/* X^T = X^T A^T. */
Step triangular_step(StepKind kind, View a, View x) {
    Step step = {kind, .side = x.op == WEFT_OP_N ? WEFT_LEFT : WEFT_RIGHT};
    take(&step, A, view_op(x.op, a));
    take(&step, C, x);
    return step;
}
