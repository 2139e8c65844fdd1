#include "dense/run/rank_2k.h"

#include "base/status.h"
#include "dense/operands.h"
#include "dense/run/multiply_steps.h"

static Multiply second_of(const Multiply *first) {
    Multiply second = *first;
    second.inputs[A] = first->inputs[B];
    second.inputs[B] = first->inputs[A];
    second.alpha.imaginary *= first->ops[A] == WEFT_OP_C || first->ops[B] == WEFT_OP_C ? -1 : 1;
    second.beta = weft_real(1);
    return second;
}

weft_status rank_2k_check(const weft_context *context, const Multiply *first) {
    TRY(multiply_check(context, first));
    const Multiply second = second_of(first);
    return multiply_check(context, &second);
}

static weft_status run(Sequence *sequence, const void *call) {
    const Multiply *first = call;
    TRY(sequence_multiply(sequence, *first));
    return sequence_multiply(sequence, second_of(first));
}

Script rank_2k_script(const Multiply *first) {
    return (Script){run, first,
                    matrix_smallest_bytes(first->inputs[A]) +
                        matrix_smallest_bytes(first->inputs[B]) + matrix_smallest_bytes(first->c)};
}

weft_status weft_update_rank_2k(weft_context *context, weft_op op_a, weft_op op_b,
                                weft_scalar alpha, const weft_matrix *a, const weft_matrix *b,
                                weft_scalar beta, weft_matrix *c) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    const Multiply first = {{op_a, op_b}, alpha, beta, {a, b}, .c = c};
    const weft_status status = rank_2k_check(context, &first);
    if (status != WEFT_OK) {
        return context_cross_check(context, status, 0);
    }
    const Script script = rank_2k_script(&first);
    return sequence_run(
        context,
        operands_hash_scalars(hash_add(multiply_signature(context, &first), 2), alpha, beta),
        &script);
}
