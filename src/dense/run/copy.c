#include "dense/run/copy.h"

#include "base/element.h"
#include "base/status.h"
#include "dense/operands.h"
#include "dense/plan/tuning.h"
#include "dense/run/device_work.h"

_Static_assert(sizeof(CopyPlan) <= PLAN_CACHE_ENTRY_BYTES, "a plan must fit the cache");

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

void copy_describe(const weft_context *context, Copy *copy) {
    const weft_matrix *a = copy->a;
    const weft_matrix *c = copy->c;
    copy->problem =
        (CopyProblem){c->type,    copy->op != WEFT_OP_N, a->distribution, c->distribution, a->band,
                      copy->sums, copy->is_panel};
    copy->machine = operands_machine(context, (const weft_matrix *[]){a, NULL, c}, copy->budget);
    const int64_t device_limit = context->devices.settings.memory_limit;
    if (device_limit > 0 && device_work_is_direct(context, a, a, c)) {
        copy->machine.memory_limit =
            smaller(copy->machine.memory_limit, device_limit / 4 + (int64_t)sizeof(PlanCache));
    }
}

weft_status copy_prepare(weft_context *context, Copy *copy, uint64_t signature) {
    const uint64_t key = operands_plan_key(context, copy->budget, signature);
    if (!plan_cache_find(&context->plans, key, &copy->plan, sizeof copy->plan)) {
        TRY(copy_plan(&copy->problem, &copy->machine, &copy->plan));
        plan_cache_store(&context->plans, key, &copy->plan, sizeof copy->plan);
    }
    return WEFT_OK;
}

/* Each rank decides for itself. On Zen 5, transposes with blocks of 1 to 4 doubles take 1.2 to 1.4
 * times as long without merging. Longer blocks gain 5 to 20% if C is also read, and else lose. */
static bool merges(const Copy *copy) {
    const int64_t bytes = elements[copy->c->type].bytes;
    const int64_t run = copy->a->distribution.dimensions[COLUMNS].axis.block * bytes;
    const bool collides = copy->c->stride * bytes % CACHE_PERIOD_BYTES == 0;
    return copy->plan.may_merge && !copy->a->is_on_device && !copy->c->is_on_device &&
           (scalar_is(copy->beta, 0) ? run <= SHORT_RUN_BYTES / 2
                                     : run <= SHORT_RUN_BYTES || collides);
}

/* Sparing a copy its rounds saves 13 to 28% up to order 100. */
static bool has_rounds(const Copy *copy) {
    return !copy_only_scales(copy) && (!copy->plan.lies_right || copy->a->band.is_partial);
}

static void start_round(Transfer *transfer, const Copy *copy, int64_t number) {
    const Place source = place_of_matrix(copy->a);
    const Round round = copy_round(&copy->plan, number);
    transfer_start(transfer, &round, &source);
}

void copy_start(Transfer *transfer, weft_context *context, const Copy *copy) {
    if (has_rounds(copy)) {
        const Redistribution redistribution = copy_redistribution(&copy->problem, &copy->plan);
        transfer_open(transfer, context, copy->channel, &redistribution, copy->c->type,
                      copy->problem.transpose, &copy->plan.buffers,
                      &(char *){context_room(context, copy->budget)});
        transfer->merges = merges(copy);
        start_round(transfer, copy, 0);
    }
}

void copy_finish(Transfer *transfer, weft_context *context, const Copy *copy) {
    const Update update = update_for(copy);
    if (has_rounds(copy)) {
        const Place target = place_of_matrix(copy->c);
        const int64_t rounds = copy_rounds(&copy->plan);
        const Pipeline *pipeline = &transfer->pipeline;
        while (pipeline->finished < rounds) {
            while (pipeline->started <
                   smaller(pipeline->finished + copy->plan.buffers.slots, rounds)) {
                start_round(transfer, copy, pipeline->started);
            }
            transfer_finish(transfer, &target, &update);
        }
    } else if (copy_only_scales(copy)) {
        local_scale(context, copy->c, copy->beta);
    } else {
        local_update(context, copy->a, copy->c, copy->problem.transpose, &update);
    }
}

void copy_close(Transfer *transfer, const Copy *copy) {
    if (has_rounds(copy)) {
        pipeline_close(&transfer->pipeline);
    }
}
