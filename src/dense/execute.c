/* The dense calls of weft.h: check, agree, plan and run. */
#include "base/element.h"
#include "base/status.h"
#include "dense/call.h"
#include "dense/operands.h"
#include "dense/run/multiply_steps.h"

#include <inttypes.h>
#include <stdlib.h>

#define NO_PIVOT INT64_MAX

/* A list of steps is kept only if it is this small a part of the memory limit. */
enum { KEPT_FRACTION = 64 };

/* ---- Calls of one step, which are often too short to pay for a list ---- */

static weft_status run_multiply(weft_context *context, const DenseCall *call, uint64_t signature) {
    const weft_matrix *const *x = call->matrices;
    Multiply multiply = {
        {call->ops[A], call->ops[B]}, call->alpha, call->beta, .operands = {x[A], x[B], x[C]}};
    if (multiply_only_scales(&multiply)) {
        return device_work_scale(context, x[C], call->beta);
    }
    multiply_describe(context, &multiply);
    TRY(multiply_prepare(context, &multiply, signature));
    TRY(context_reserve(context, &multiply.machine,
                        multiply.is_direct ? 0 : multiply.plan.workspace_bytes));
    MultiplyRun run;
    TRY(multiply_start(&run, context, &multiply));
    TRY(multiply_finish(&run));
    multiply_note_plan(context, &multiply.plan, schedule_steps(&multiply.plan.schedule));
    return WEFT_OK;
}

static weft_status run_copy(weft_context *context, const DenseCall *call, uint64_t signature) {
    const weft_matrix *a = call->matrices[A];
    const weft_matrix *c = call->matrices[C];
    Copy copy = {call->ops[A], call->alpha, call->beta, a, .c = c};
    if (copy_only_scales(&copy)) {
        return device_work_scale(context, c, call->beta);
    }
    copy_describe(context, &copy);
    TRY(copy_prepare(context, &copy, signature));
    const bool has_residents = a->is_on_device || c->is_on_device;
    const bool is_direct = device_work_is_direct(context, a, a, c);
    const int64_t buffer_bytes = buffers_bytes(&copy.plan.buffers);
    TRY(context_reserve(context, &copy.machine, is_direct ? 0 : buffer_bytes));
    DeviceWork work;
    if (has_residents) {
        const DeviceNeeds needs = {
            {a}, c, .is_direct = is_direct, .buffer_bytes = is_direct ? buffer_bytes : 0};
        TRY(device_work_begin(context, &needs, &work));
    }
    Transfer transfer;
    copy_start(&transfer, context, &copy);
    copy_finish(&transfer, context, &copy);
    context_note_plan(context, WEFT_ALGORITHM_AUTO, 0, copy_rounds(&copy.plan));
    return has_residents ? device_work_end(context, &work) : WEFT_OK;
}

/* ---- Lists of steps ---- */

/* A step between its start and its finish. */
typedef struct {
    const Step *step;
    BoundStep bound;
    union {
        Transfer transfer;
        MultiplyRun multiply;
    };
} StepRun;

/* Sends the step's first messages. That reads its inputs, and writes only its own buffers. Those of
 * earlier steps lie in the same place, so neighbours must have read them. */
static weft_status start_step(const Sequence *sequence, const Step *step, StepRun *run) {
    weft_context *context = sequence->context;
    run->step = step;
    sequence_bind(sequence, step, &run->bound);
    if (step->kind == STEP_COPY) {
        context_settle(context);
        copy_start(&run->transfer, context, &run->bound.copy);
    } else if (step->kind == STEP_MULTIPLY) {
        context_settle(context);
        return multiply_start(&run->multiply, context, &run->bound.multiply);
    }
    return WEFT_OK;
}

/* Does the rest, which writes C. */
static weft_status finish_step(weft_context *context, StepRun *run, int64_t *pivot) {
    const Step *step = run->step;
    const weft_matrix *a = &run->bound.matrices[A];
    const weft_matrix *c = &run->bound.matrices[C];
    switch (step->kind) {
    case STEP_ALLOCATE:
        break;
    case STEP_COPY:
        copy_finish(&run->transfer, context, &run->bound.copy);
        break;
    case STEP_MULTIPLY:
        return multiply_finish(&run->multiply);
    case STEP_TRSM:
        local_trsm(context, step->side, step->ops[A], step->alpha, a, c);
        break;
    case STEP_POTRF: {
        const int64_t failed_at = local_potrf(context, c);
        *pivot = failed_at < 0 ? *pivot : step->first_pivot + failed_at;
        break;
    }
    case STEP_TRTRI:
        local_trtri(context, step->side, a, c);
        break;
    case STEP_CHECK_PIVOTS:
        context_settle(context);
        comm_least(&context->comm, pivot, 1);
        if (*pivot != NO_PIVOT) {
            return FAIL(WEFT_ERROR_PIVOT,
                        "A is not positive definite: its leading minor of order %" PRId64
                        " is not positive",
                        *pivot + 1);
        }
    }
    return WEFT_OK;
}

static weft_status run_steps(const Sequence *sequence, const Machine *machine, int64_t *pivot) {
    weft_context *context = sequence->context;
    const StepList *list = sequence_list(sequence);
    TRY(list->rounds > 0 ? context_reserve(context, machine, list->workspace_bytes) : WEFT_OK);
    weft_status status = WEFT_OK;
    for (int64_t i = 0; i < list->count && status == WEFT_OK; i++) {
        StepRun run;
        status = start_step(sequence, &list->steps[i], &run);
        status = status == WEFT_OK ? finish_step(context, &run, pivot) : status;
    }
    sequence_note_plan(sequence);
    return status;
}

/* Collective. All ranks keep the same lists. So they know alike when one needs more memory, which
 * some may then fail to get. */
static weft_status list_steps(const DenseCall *call, Sequence *sequence) {
    const int64_t bytes = sequence->memory->bytes;
    const weft_status status = dense_call_list_steps(call, sequence);
    return sequence->memory->bytes > bytes || sequence->status == WEFT_ERROR_MEMORY
               ? comm_agree(&sequence->context->comm, status)
               : status;
}

/* Without cross-checks, the ranks' scalars may differ in their last bits. So only whether they are
 * zero picks the list, and other values make it anew in the same memory. */
static weft_status run_list(weft_context *context, const DenseCall *call, uint64_t arguments,
                            int64_t *pivot) {
    const int zeros = scalar_is(call->alpha, 0) + 2 * scalar_is(call->beta, 0);
    const uint64_t signature =
        hash_add(hash_add(context_signature(context), (int64_t)arguments), zeros);
    const uint64_t scalars = operands_hash_scalars(0, call->alpha, call->beta);
    KeptList *kept = context_find_list(context, signature);
    Sequence sequence = sequence_open(context, call->matrices, &kept->memory);
    const Machine machine = operands_machine(context, call->matrices, (Budget){0});
    const bool is_kept = kept->signature == signature && kept->scalars == scalars;
    const weft_status listed = is_kept ? WEFT_OK : list_steps(call, &sequence);
    const weft_status status = listed == WEFT_OK ? run_steps(&sequence, &machine, pivot) : listed;
    *kept = (KeptList){signature, scalars, kept->memory};
    if (listed != WEFT_OK || kept->memory.bytes > machine.memory_limit / KEPT_FRACTION) {
        free(kept->memory.items);
        *kept = (KeptList){0};
    }
    return status;
}

/* ---- The calls ---- */

/* Collective. Finds the first zero on the diagonal of a triangle that is to be inverted. */
static weft_status check_diagonal(const weft_context *context, const weft_matrix *a,
                                  int64_t *pivot) {
    const Axis *rows = &a->distribution.dimensions[ROWS].axis;
    for (int64_t j = a->local[ROWS] > 0 ? a->local[COLUMNS] - 1 : -1; j >= 0; j--) {
        const int64_t index = weft_matrix_global_column(a, j);
        const int64_t i = axis_count_below(rows, a->parts[ROWS], index);
        if (i < a->local[ROWS] && weft_matrix_global_row(a, i) == index &&
            scalar_is(element_load(a->type, a->data, i + j * a->stride), 0)) {
            *pivot = index;
        }
    }
    comm_least(&context->comm, pivot, 1);
    return *pivot == NO_PIVOT
               ? WEFT_OK
               : FAIL(WEFT_ERROR_PIVOT,
                      "A is singular: element %" PRId64 " of its diagonal, counted from 0, is zero",
                      *pivot);
}

static weft_status execute_to_pivot(weft_context *context, const DenseCall *call, int64_t *pivot) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    const weft_status status = dense_call_check(context, call);
    const uint64_t operands = status == WEFT_OK ? operands_signature(call->matrices, call->ops) : 0;
    const int64_t variant = (int64_t)call->side << 16 | (int64_t)call->solver << 8 | call->kind;
    const uint64_t arguments = hash_add(operands, variant);
    const uint64_t signature = hash_add(context_signature(context), (int64_t)arguments);
    TRY(context_cross_check(context, status,
                            operands_hash_scalars(signature, call->alpha, call->beta)));

    if (dense_call_is_one_step(call)) {
        return (call->kind == CALL_COPY ? run_copy : run_multiply)(context, call, operands);
    }
    if ((call->solver == WEFT_INVERT_TRIANGLE || call->solver == WEFT_CHOLESKY_INVERT) &&
        call->matrices[C]->structure == WEFT_TRIANGULAR) {
        TRY(check_diagonal(context, call->matrices[C], pivot));
    }
    return run_list(context, call, arguments, pivot);
}

static weft_status execute(weft_context *context, const DenseCall *call) {
    return execute_to_pivot(context, call, &(int64_t){NO_PIVOT});
}

weft_status weft_multiply(weft_context *context, weft_op op_a, weft_op op_b, weft_scalar alpha,
                          const weft_matrix *a, const weft_matrix *b, weft_scalar beta,
                          weft_matrix *c) {
    return execute(context,
                   &(DenseCall){CALL_MULTIPLY, {a, b, c}, {op_a, op_b}, alpha, .beta = beta});
}

weft_status weft_update_rank_2k(weft_context *context, weft_op op_a, weft_op op_b,
                                weft_scalar alpha, const weft_matrix *a, const weft_matrix *b,
                                weft_scalar beta, weft_matrix *c) {
    return execute(context,
                   &(DenseCall){CALL_RANK_2K, {a, b, c}, {op_a, op_b}, alpha, .beta = beta});
}

weft_status weft_copy(weft_context *context, weft_op op, weft_scalar alpha, const weft_matrix *a,
                      weft_scalar beta, weft_matrix *c) {
    return execute(context, &(DenseCall){CALL_COPY, {a, NULL, c}, {op}, alpha, .beta = beta});
}

weft_status weft_fill_other_triangle(weft_context *context, weft_matrix *a) {
    return execute(context, &(DenseCall){CALL_FILL_OTHER_TRIANGLE, .matrices[C] = a});
}

weft_status weft_multiply_in_place(weft_context *context, weft_side side, weft_op op,
                                   weft_scalar alpha, const weft_matrix *a, weft_matrix *b) {
    return execute(context, &(DenseCall){CALL_TRMM, {a, NULL, b}, {op}, alpha, .side = side});
}

weft_status weft_solve(weft_context *context, weft_side side, weft_op op, weft_scalar alpha,
                       const weft_matrix *a, weft_matrix *b) {
    return execute(context, &(DenseCall){CALL_TRSM, {a, NULL, b}, {op}, alpha, .side = side});
}

weft_status weft_apply_solver(weft_context *context, weft_solver solver, weft_matrix *a,
                              const weft_matrix *factor, int64_t *failed_at) {
    const DenseCall call = dense_call_of_solver(solver, a, factor);
    int64_t pivot = NO_PIVOT;
    const weft_status status = execute_to_pivot(context, &call, &pivot);
    if (failed_at) {
        *failed_at = pivot == NO_PIVOT ? -1 : pivot;
    }
    return status;
}
