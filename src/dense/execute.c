/* The dense calls of weft.h: check, agree, plan and run. */
#include "base/element.h"
#include "base/status.h"
#include "dense/call.h"
#include "dense/operands.h"
#include "dense/run/multiply_steps.h"

#include <inttypes.h>
#include <math.h>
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
    copy_close(&transfer, &copy);
    context_note_plan(context, WEFT_ALGORITHM_AUTO, 0, copy_rounds(&copy.plan));
    return has_residents ? device_work_end(context, &work) : WEFT_OK;
}

/* ---- Lists of steps ---- */

/* The copy that last had a channel. */
typedef struct {
    BoundStep bound;
    Transfer transfer;
} CopyRun;

typedef struct {
    const Sequence *sequence;
    CopyRun *copies;   /* by channel */
    unsigned unclosed; /* a bit for each channel */
    int64_t pivot;     /* the first that has failed on this rank */
} ListRun;

static void close_channels(ListRun *run, unsigned channels) {
    for (int channel = 0; channel < CHANNELS; channel++) {
        if ((channels & run->unclosed) >> channel & 1) {
            copy_close(&run->copies[channel].transfer, &run->copies[channel].bound.copy);
        }
    }
    run->unclosed &= ~channels;
}

/* Waits until no other rank needs their buffers. */
static void free_channels(ListRun *run, unsigned channels) {
    weft_context *context = run->sequence->context;
    close_channels(run, channels);
    for (int number = 0; number < CHANNELS; number++) {
        if (channels >> number & 1) {
            const Channel channel = context_channel(context, number);
            channel_drain(&context->channels[number], &channel);
        }
    }
}

/* This reads the source, and writes only the step's own buffers. */
static void start_copy(ListRun *run, const Step *step) {
    CopyRun *copy = &run->copies[step->channel];
    free_channels(run, step->drained);
    sequence_bind(run->sequence, step, &copy->bound);
    copy_start(&copy->transfer, run->sequence->context, &copy->bound.copy);
    run->unclosed |= 1U << step->channel;
}

/* Its buffers lie where earlier and later steps have theirs, or their temporaries. */
static weft_status multiply_alone(ListRun *run, const Multiply *multiply, bool is_last) {
    MultiplyRun multiply_run;
    free_channels(run, ~0U);
    TRY(multiply_start(&multiply_run, run->sequence->context, multiply));
    TRY(multiply_finish(&multiply_run));
    free_channels(run, is_last ? 0 : ~0U);
    return WEFT_OK;
}

static weft_status check_pivots(ListRun *run) {
    comm_least(&run->sequence->context->comm, &run->pivot, 1);
    return run->pivot == NO_PIVOT ? WEFT_OK
                                  : FAIL(WEFT_ERROR_PIVOT,
                                         "A is not positive definite: its leading minor of order "
                                         "%" PRId64 " is not positive",
                                         run->pivot + 1);
}

/* A transfer has been started already. */
static weft_status run_step(ListRun *run, const Step *step, bool is_last) {
    weft_context *context = run->sequence->context;
    CopyRun *copy = &run->copies[step->channel];
    if (step->channel == 0) {
        sequence_bind(run->sequence, step, &copy->bound);
    }
    const weft_matrix *x = copy->bound.matrices;
    switch (step->kind) {
    case STEP_COPY:
        if (step->channel == 0) {
            copy_start(&copy->transfer, context, &copy->bound.copy);
        }
        copy_finish(&copy->transfer, context, &copy->bound.copy);
        break;
    case STEP_MULTIPLY:
        return multiply_alone(run, &copy->bound.multiply, is_last);
    case STEP_PRODUCT:
        product_run(context, &copy->bound.product);
        break;
    case STEP_TRSM:
    case STEP_TRMM:
        local_trsm(context, step->side, step->ops[A], step->kind == STEP_TRMM, &x[A], &x[C]);
        break;
    case STEP_POTRF: {
        const int64_t failed_at = local_potrf(context, &x[C]);
        run->pivot = smaller(run->pivot, failed_at < 0 ? NO_PIVOT : step->first_pivot + failed_at);
        break;
    }
    case STEP_TRTRI:
        local_trtri(context, &x[A], &x[C]);
        break;
    case STEP_CHECK_PIVOTS:
        return check_pivots(run);
    }
    return WEFT_OK;
}

static weft_status run_steps(const Sequence *sequence, const Machine *machine, int64_t *pivot) {
    const StepList *list = sequence_list(sequence);
    TRY(list->rounds > 0 ? context_reserve(sequence->context, machine, list->workspace_bytes)
                         : WEFT_OK);
    ListRun run = {sequence, sequence->context->running_copies.items, 0, NO_PIVOT};
    const Step *end = list->steps + list->count;
    const Step *unstarted = list->steps;
    weft_status status = WEFT_OK;
    for (int64_t i = 0; i < list->count && status == WEFT_OK; i++) {
        for (; unstarted < end && (unstarted->channel == 0 || unstarted->start <= i); unstarted++) {
            if (unstarted->channel > 0) {
                start_copy(&run, unstarted);
            }
        }
        status = run_step(&run, &list->steps[i], i + 1 == list->count);
    }
    close_channels(&run, ~0U);
    sequence_note_plan(sequence);
    *pivot = status == WEFT_ERROR_PIVOT ? run.pivot : NO_PIVOT;
    return status;
}

/* Collective. All ranks keep the same lists. So they know alike when one needs more memory, which
 * some may then fail to get. */
static weft_status list_steps(const DenseCall *call, Sequence *sequence) {
    List *copies = &sequence->context->running_copies;
    if (!copies->items) {
        const weft_status status =
            comm_agree(&sequence->context->comm, list_reserve(copies, CHANNELS, sizeof(CopyRun)));
        if (status != WEFT_OK) {
            free(copies->items);
            *copies = (List){0};
            return status;
        }
    }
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
    Sequence sequence;
    sequence_open(&sequence, context, call->matrices, &kept->memory);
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

/* The diagonal's element in a local column, or NULL if another rank has it. */
static void *diagonal_element(const weft_matrix *a, int64_t j) {
    const int64_t index = weft_matrix_global_column(a, j);
    const int64_t i =
        axis_count_below(&a->distribution.dimensions[ROWS].axis, a->parts[ROWS], index);
    return i < a->local[ROWS] && weft_matrix_global_row(a, i) == index
               ? (char *)a->data + (i + j * a->stride) * elements[a->type].bytes
               : NULL;
}

/* backend_cholesky marks what it could not factor with infinities. The caller gets zeros. */
static void clear_failed_pivots(const weft_matrix *a, int64_t first) {
    for (int64_t j = 0; j < a->local[COLUMNS] && a->local[ROWS] > 0; j++) {
        void *element = weft_matrix_global_column(a, j) >= first ? diagonal_element(a, j) : NULL;
        if (element && isinf(element_load(a->type, element, 0).real)) {
            element_store(a->type, element, 0, weft_real(0));
        }
    }
}

/* Collective. Finds the first zero on the diagonal of a triangle that is to be inverted. */
static weft_status check_diagonal(const weft_context *context, const weft_matrix *a,
                                  int64_t *pivot) {
    for (int64_t j = a->local[ROWS] > 0 ? a->local[COLUMNS] - 1 : -1; j >= 0; j--) {
        const void *element = diagonal_element(a, j);
        if (element && scalar_is(element_load(a->type, element, 0), 0)) {
            *pivot = weft_matrix_global_column(a, j);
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
    const weft_status outcome = run_list(context, call, arguments, pivot);
    if (outcome == WEFT_ERROR_PIVOT) {
        clear_failed_pivots(call->matrices[C], *pivot);
    }
    return outcome;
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
