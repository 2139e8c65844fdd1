#include "dense/run/rank_2k.h"

#include "base/status.h"
#include "dense/operands.h"
#include "dense/plan/tuning.h"
#include "dense/run/multiply_steps.h"
#include "dense/run/structured_copy.h"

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

static int64_t depth_of(const Multiply *first) {
    return operand_extent(first->inputs[A], first->ops[A], COLUMNS);
}

/* Of both products' panels of an input, side by side, on the ranks whose part of C needs them. */
static weft_layout joint_layout(const Multiply *first, Operand input) {
    weft_layout layout = first->c->layout;
    if (input == A) {
        layout.columns = layout.block_columns = layout.first_columns = 2 * depth_of(first);
        layout.source_column = WEFT_REPLICATED;
    } else {
        layout.rows = layout.block_rows = layout.first_rows = 2 * depth_of(first);
        layout.source_row = WEFT_REPLICATED;
    }
    return layout;
}

/* Shallow products spend their time on C, so they had better share one pass over it. */
static bool is_worth_joining(const Sequence *sequence, const Multiply *first) {
    const weft_context *context = sequence->context;
    const weft_matrix *c = first->c;
    if (2 * depth_of(first) > smaller(BLAS_DEPTH, c->layout.rows) ||
        context->algorithm != WEFT_ALGORITHM_AUTO || context->layers != 0) {
        return false;
    }
    int64_t bytes = 0;
    for (Operand input = A; input <= B; input++) {
        const weft_layout layout = joint_layout(first, input);
        bytes += matrix_lay_out(c->grid, c->type, &layout, &(weft_matrix){0});
    }
    return sequence_can_hold(sequence, bytes);
}

static weft_status run_jointly(Sequence *sequence, const Multiply products[2]) {
    const int64_t depth = depth_of(products);
    weft_matrix *c = products->c;
    weft_matrix panels[2];
    for (Operand input = A; input <= B; input++) {
        const weft_layout layout = joint_layout(products, input);
        panels[input] = sequence_borrow(sequence, c->grid, c->type, &layout);
        for (int i = 0; i < 2; i++) {
            const weft_op op = products[i].ops[input];
            weft_matrix half = input == A
                                   ? matrix_part(&panels[A], 0, i * depth, layout.rows, depth)
                                   : matrix_part(&panels[B], i * depth, 0, depth, layout.columns);
            TRY(sequence_copy(sequence, (Copy){op, input == B ? products[i].alpha : weft_real(1),
                                               .a = products[i].inputs[input], .c = &half}));
        }
    }
    return sequence_multiply(sequence, (Multiply){{WEFT_OP_N, WEFT_OP_N},
                                                  weft_real(1),
                                                  products->beta,
                                                  {&panels[A], &panels[B]},
                                                  .c = c});
}

/* With one op of each kind, the second product is the first's transpose. */
static bool can_mirror(const Sequence *sequence, const Multiply *first) {
    return (first->ops[A] == WEFT_OP_N) != (first->ops[B] == WEFT_OP_N) &&
           sequence_can_hold_like(sequence, first->c);
}

/* One whole product has the flops of two triangles, and no diagonal. Its panels travel once. */
static weft_status run_mirrored(Sequence *sequence, const Multiply *first) {
    weft_matrix *c = first->c;
    weft_matrix product = sequence_borrow_like(sequence, c);
    Multiply whole = *first;
    whole.beta = weft_real(0);
    whole.c = &product;
    TRY(sequence_multiply(sequence, whole));
    const weft_op op = first->ops[first->ops[A] == WEFT_OP_N ? B : A];
    TRY(structured_copy(sequence, &(Copy){WEFT_OP_N, weft_real(1), first->beta, &product, .c = c}));
    return structured_copy(sequence, &(Copy){op, weft_real(1), weft_real(1), &product, .c = c});
}

static weft_status run_either_way(Sequence *sequence, const Multiply *first) {
    const bool is_plain = !multiply_only_scales(first) && !first->inputs[A]->band.is_partial &&
                          !first->inputs[B]->band.is_partial && !multiply_has_residents(first);
    if (is_plain && is_worth_joining(sequence, first)) {
        return run_jointly(sequence, (Multiply[]){*first, second_of(first)});
    }
    if (is_plain && can_mirror(sequence, first)) {
        return run_mirrored(sequence, first);
    }
    TRY(sequence_multiply(sequence, *first));
    return sequence_multiply(sequence, second_of(first));
}

weft_status rank_2k_run(Sequence *sequence, const Multiply *first) {
    const int64_t held = sequence->budget.held_bytes;
    TRY(run_either_way(sequence, first));
    sequence_release(sequence, held);
    return WEFT_OK;
}

static weft_status run(Sequence *sequence, const void *call) {
    return rank_2k_run(sequence, call);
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
