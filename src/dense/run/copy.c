/* Transpose and redistribution. */
#include "dense/run/copy.h"
#include "base/element.h"
#include "base/status.h"
#include "dense/operands.h"
#include "dense/plan/tuning.h"
#include "dense/run/device_work.h"
#include "dense/run/structured_copy.h"
#include "dense/run/transfer.h"

#include <inttypes.h>

_Static_assert(sizeof(CopyPlan) <= PLAN_CACHE_ENTRY_BYTES, "a plan must fit the cache");

weft_status copy_check(const weft_context *context, const Copy *copy) {
    const weft_op op = copy->op;
    const weft_matrix *a = copy->a;
    const weft_matrix *c = copy->c;
    TRY(operands_check_pair(context, "A", op, a, "C", c));
    const int64_t rows = operand_extent(a, op, ROWS);
    const int64_t columns = operand_extent(a, op, COLUMNS);
    if (rows != c->layout.rows || columns != c->layout.columns) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "op(A) is %" PRId64 " x %" PRId64 ", but C is %" PRId64 " x %" PRId64, rows,
                    columns, c->layout.rows, c->layout.columns);
    }
    return operands_check_scalars(c->type, copy->alpha, copy->beta);
}

bool copy_only_scales(const Copy *copy) {
    return scalar_is(copy->alpha, 0) || copy->c->layout.rows == 0 || copy->c->layout.columns == 0;
}

static Update update_for(const Copy *copy) {
    const weft_matrix *c = copy->c;
    const Element *element = &elements[c->type];
    const Hardware *hardware = &copy->machine.hardware;
    return (Update){
        .alpha = copy->alpha,
        .beta = copy->beta,
        .conjugate = (copy->op == WEFT_OP_C || copy->conjugates) && element->is_complex,
        .stream = c->local[ROWS] * c->local[COLUMNS] * element->bytes >=
                  hardware_uncached_bytes(hardware) * hardware->threads,
    };
}

static uint64_t copy_signature(const weft_context *context, const Copy *copy) {
    const uint64_t hash = hash_add(context_signature(context), (int64_t)matrix_signature(copy->a));
    return hash_add(hash_add(hash, (int64_t)matrix_signature(copy->c)), copy->op);
}

weft_status copy_prepare(weft_context *context, Copy *copy) {
    const weft_matrix *a = copy->a;
    const weft_matrix *c = copy->c;
    copy->signature = budget_signature(copy->budget, copy_signature(context, copy));
    if (copy_only_scales(copy)) {
        return WEFT_OK;
    }
    copy->problem =
        (CopyProblem){c->type, copy->op != WEFT_OP_N, a->distribution, c->distribution, a->band};
    copy->machine = context_machine(context, matrix_smallest_bytes(a) + matrix_smallest_bytes(c));
    machine_take_budget(&copy->machine, copy->budget);
    const int64_t device_limit = context->devices.settings.memory_limit;
    if (device_limit > 0 && device_work_is_direct(context, a, a, c)) {
        copy->machine.memory_limit =
            smaller(copy->machine.memory_limit, device_limit / 4 + (int64_t)sizeof(PlanCache));
    }
    if (!plan_cache_find(&context->plans, copy->signature, &copy->plan, sizeof copy->plan)) {
        TRY(copy_plan(&copy->problem, &copy->machine, &copy->plan));
        plan_cache_store(&context->plans, copy->signature, &copy->plan, sizeof copy->plan);
    }
    return WEFT_OK;
}

/* Each rank decides for itself. Longer blocks are served well enough, unless the columns lie a
 * multiple of the caches' period apart. */
static bool merges(const Copy *copy) {
    const int64_t bytes = elements[copy->c->type].bytes;
    const int64_t block = copy->a->distribution.dimensions[COLUMNS].axis.block;
    return copy->plan.may_merge && !copy->a->is_on_device && !copy->c->is_on_device &&
           (block * bytes <= SHORT_RUN_BYTES || copy->c->stride * bytes % CACHE_PERIOD_BYTES == 0);
}

static void run_rounds(weft_context *context, const Copy *copy, const Update *update) {
    const weft_matrix *c = copy->c;
    const Place source = place_of_matrix(copy->a);
    const Place target = place_of_matrix(c);
    const Redistribution redistribution = copy_redistribution(&copy->problem, &copy->plan);
    char *memory = context_room(context, copy->budget);
    Transfer transfer;
    transfer_open(&transfer, context, 0, &redistribution, c->type, copy->problem.transpose,
                  &copy->plan.boxes, &memory);
    transfer.merges = merges(copy);

    const int64_t rounds = copy_rounds(&copy->plan);
    for (int64_t number = 0; number <= rounds; number++) {
        if (number < rounds) {
            const Round round = copy_round(&copy->plan, number);
            transfer_start(&transfer, &round, &source);
        }
        if (number > 0) {
            transfer_finish(&transfer, &target, update);
        }
    }
    pipeline_close(&transfer.pipeline);
}

void copy_run(weft_context *context, const Copy *copy) {
    const Update update = update_for(copy);
    if (copy->plan.lies_right && !copy->a->band.is_partial) {
        local_update(context, copy->a, copy->c, copy->problem.transpose, &update);
    } else {
        run_rounds(context, copy, &update);
    }
    context_note_plan(context, WEFT_ALGORITHM_AUTO, 0, copy_rounds(&copy->plan));
}

weft_status weft_copy(weft_context *context, weft_op op, weft_scalar alpha, const weft_matrix *a,
                      weft_scalar beta, weft_matrix *c) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    Copy copy = {.op = op, .alpha = alpha, .beta = beta, .a = a, .c = c};
    weft_status status = copy_check(context, &copy);
    if (status == WEFT_OK && (a->band.is_partial || c->band.is_partial)) {
        const Script script = structured_copy_script(&copy);
        return sequence_run(
            context, operands_hash_scalars(copy_signature(context, &copy), alpha, beta), &script);
    }
    const bool has_residents = status == WEFT_OK && (a->is_on_device || c->is_on_device);
    status = status == WEFT_OK ? copy_prepare(context, &copy) : status;
    TRY(context_cross_check(context, status, operands_hash_scalars(copy.signature, alpha, beta)));
    if (copy_only_scales(&copy)) {
        return device_work_scale(context, c, beta);
    }
    TRY(copy.machine.hardware.threads == context->hardware.threads ? WEFT_OK
                                                                   : copy_prepare(context, &copy));
    const bool is_direct = device_work_is_direct(context, a, a, c);
    const int64_t box_bytes = boxes_bytes(&copy.plan.boxes);
    TRY(context_reserve(context, &copy.machine, is_direct ? 0 : box_bytes));
    DeviceWork work;
    if (has_residents) {
        const DeviceNeeds needs = {
            {a}, c, .is_direct = is_direct, .box_bytes = is_direct ? box_bytes : 0};
        TRY(device_work_begin(context, &needs, &work));
    }
    copy_run(context, &copy);
    return has_residents ? device_work_end(context, &work) : WEFT_OK;
}
