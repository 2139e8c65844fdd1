#include "dense/run/sequence.h"

#include "base/element.h"
#include "base/memory.h"
#include "base/status.h"
#include "dense/run/multiply_steps.h"

weft_matrix sequence_borrow(Sequence *sequence, const weft_grid *grid, weft_type type,
                            const weft_layout *layout) {
    weft_matrix matrix;
    const int64_t bytes = matrix_lay_out(grid, type, layout, &matrix);
    matrix.data = sequence->memory ? sequence->memory + sequence->budget.held_bytes : NULL;
    sequence->budget.held_bytes += round_up(bytes, CACHE_LINE);
    sequence->workspace_bytes = larger(sequence->workspace_bytes, sequence->budget.held_bytes);
    return matrix;
}

static void note_step(Sequence *sequence, int64_t bytes, int64_t steps) {
    sequence->workspace_bytes =
        larger(sequence->workspace_bytes, sequence->budget.held_bytes + bytes);
    sequence->steps += steps;
}

weft_status sequence_copy(Sequence *sequence, Copy copy) {
    copy.budget = sequence->budget;
    TRY(copy_prepare(sequence->context, &copy));
    if (!copy_only_scales(&copy)) {
        note_step(sequence, boxes_bytes(&copy.plan.boxes), copy_rounds(&copy.plan));
    }
    return sequence->performer ? sequence->performer->copy(sequence, &copy) : WEFT_OK;
}

weft_status sequence_multiply(Sequence *sequence, Multiply multiply) {
    multiply.budget = sequence->budget;
    TRY(multiply_prepare(sequence->context, &multiply));
    if (!multiply_only_scales(&multiply)) {
        note_step(sequence, multiply.plan.workspace_bytes, schedule_steps(&multiply.plan.schedule));
    }
    if (sequence->first_plan.algorithm == WEFT_ALGORITHM_AUTO) {
        sequence->first_plan = multiply.plan;
    }
    return sequence->performer ? sequence->performer->multiply(sequence, &multiply) : WEFT_OK;
}

void sequence_solve(Sequence *sequence, const LeafSolve *leaf) {
    if (sequence->performer) {
        sequence->performer->solve(sequence, leaf);
    }
}

void sequence_factor(Sequence *sequence, weft_matrix *leaf, int64_t start) {
    if (sequence->performer) {
        sequence->performer->factor(sequence, leaf, start);
    }
}

void sequence_invert(Sequence *sequence, const weft_matrix *l, weft_matrix *x, bool is_upper) {
    if (sequence->performer) {
        sequence->performer->invert(sequence, l, x, is_upper);
    }
}

static weft_status rehearse_within(Sequence *sequence, weft_context *context, const Script *script,
                                   int64_t limit) {
    *sequence = (Sequence){context, .budget.memory_limit = limit, .pivot = NO_PIVOT};
    return script->run(sequence, script->call);
}

/* A step knows only its own needs, and a script's steps change with the limit. So the refusal names
 * a limit that has been tried. */
weft_status sequence_rehearse(Sequence *sequence, weft_context *context, const Script *script) {
    const Machine machine = context_machine(context, script->operand_bytes);
    int64_t limit = machine.memory_limit;
    weft_status status = rehearse_within(sequence, context, script, limit);
    while (status == WEFT_ERROR_MEMORY && limit < SATURATED / 2) {
        limit = larger(limit + limit / 4, 2 * sizeof(PlanCache));
        status = rehearse_within(sequence, context, script, limit);
    }
    return status == WEFT_OK && limit > machine.memory_limit
               ? machine_refuse(&machine, limit - (int64_t)sizeof(PlanCache))
               : status;
}

weft_status sequence_perform(Sequence *sequence, const Performer *performer, const Script *script) {
    sequence->performer = performer;
    sequence->steps = 0;
    sequence_release(sequence, 0);
    TRY(script->run(sequence, script->call));
    const MultiplyPlan *first = &sequence->first_plan;
    context_note_plan(sequence->context, first->algorithm, first->schedule.classes,
                      sequence->steps);
    if (first->algorithm != WEFT_ALGORITHM_AUTO) {
        context_note_layers(sequence->context, schedule_split(&first->schedule, K));
    }
    return WEFT_OK;
}

static weft_status run_copy(Sequence *sequence, const Copy *copy) {
    context_settle(sequence->context);
    if (copy_only_scales(copy)) {
        local_scale(sequence->context, copy->c, copy->beta);
    } else {
        copy_run(sequence->context, copy);
    }
    return WEFT_OK;
}

static weft_status run_multiply(Sequence *sequence, const Multiply *multiply) {
    context_settle(sequence->context);
    return multiply_run(sequence->context, multiply);
}

static void run_solve(Sequence *sequence, const LeafSolve *leaf) {
    const weft_matrix *triangle = leaf->triangle;
    const weft_matrix *x = leaf->x;
    if (x->local[ROWS] > 0 && x->local[COLUMNS] > 0) {
        local_solve(sequence->context,
                    &(SolveTask){x->type, leaf->side, leaf->op, band_is_lower(&triangle->band),
                                 triangle->band.diagonal == DIAGONAL_ONE, x->local[ROWS],
                                 x->local[COLUMNS], leaf->alpha, triangle->data, x->data,
                                 triangle->stride, x->stride});
    }
}

static void run_factor(Sequence *sequence, weft_matrix *leaf, int64_t start) {
    if (leaf->local[ROWS] > 0 && leaf->local[COLUMNS] > 0) {
        const int64_t done = local_cholesky(sequence->context, leaf);
        sequence->pivot = done < leaf->layout.rows ? start + done : NO_PIVOT;
    }
    context_settle(sequence->context);
    comm_least(&sequence->context->comm, &sequence->pivot, 1);
}

static void run_invert(Sequence *sequence, const weft_matrix *l, weft_matrix *x, bool is_upper) {
    if (x->local[ROWS] > 0 && x->local[COLUMNS] > 0) {
        local_invert(sequence->context, l, x, is_upper);
    }
}

weft_status sequence_run(weft_context *context, uint64_t signature, const Script *script) {
    TRY(context_cross_check(context, WEFT_OK, signature));
    return sequence_run_agreed(context, script, &(int64_t){0});
}

weft_status sequence_run_agreed(weft_context *context, const Script *script, int64_t *pivot) {
    static const Performer runner = {run_copy, run_multiply, run_solve, run_factor, run_invert};
    Sequence sequence;
    TRY(sequence_rehearse(&sequence, context, script));
    const Machine machine = context_machine(context, script->operand_bytes);
    TRY(sequence.steps > 0 ? context_reserve(context, &machine, sequence.workspace_bytes)
                           : WEFT_OK);
    sequence.memory = context->workspace.memory;
    TRY(sequence_perform(&sequence, &runner, script));
    *pivot = sequence.pivot;
    return WEFT_OK;
}
