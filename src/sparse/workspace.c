/* The planner's estimate takes the blocks to lie evenly. Counting its messages, which the exchange
 * needs anyway, shows exactly what it takes. Only if that is too much does the planner get those
 * counts for a finer plan. A bound from each rank's own blocks would need no second count, but is
 * so loose that under a tight limit ranks send up to three times the bytes. */
#include "sparse/workspace.h"

#include <inttypes.h>

/* A neighbour's message is read where it lies, or if that takes too much memory, copied by MPI. */
enum { COPIED, IN_PLACE };

/* A rank's bytes. */
typedef struct {
    int64_t workspace[2];
    int64_t visits; /* of neighbours' messages in place, which count as the reader's memory */
    int64_t counts, messages[2], panels[2], sums; /* as in a MemoryUse, with copies */
    int64_t widest[3], longest_message, has_failed;
} PlanNeeds;

static int64_t lay_out_local(SparseRun *run, Bump *bump, const int64_t widest[3]) {
    work_lay_out(&run->work, &run->schedule, bump, widest);
    regions_lay_out(&run->regions, &run->schedule, bump, widest[SUMMED]);
    return bump->used;
}

/* Before the run has a workspace, this only measures. */
static PlanNeeds lay_out(SparseRun *run) {
    const SparsePlan *plan = &run->schedule.plan;
    const weft_context *context = run->schedule.product->context;
    const int64_t *widest = run->schedule.widest;
    const int64_t sums_message = plan->buffers.sums_message_bytes;
    Bump bump = {run->workspace.memory, 0};
    run->sums = (PartialSums){&run->schedule, .workspace = &run->workspace};
    sums_lay_out(&run->sums, &bump);
    PlanNeeds needs = {.counts = counts_bytes(&run->counts),
                       .sums = larger(bump.used - 2 * sums_message, 0),
                       .widest = {widest[ROWS], widest[COLUMNS], widest[SUMMED]},
                       .longest_message = sums_message};
    if (sums_message > 0 && context_is_neighbour(context, context->comm.rank)) {
        needs.visits = exchange_visit_bytes(sums_message);
    }
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const Peaks *peaks = &run->counts.peaks[input];
        const int64_t slots = plan_slots(plan, input);
        const int64_t before = bump.used;
        run->panels[input] = (PanelExchange){&run->schedule, &run->counts, .input = input};
        panels_lay_out(&run->panels[input], &bump, &run->workspace);
        masks_lay_out(&run->work.tables, run->schedule.product, &bump, input, peaks->blocks);
        needs.messages[input] = peaks->sent + peaks->received;
        needs.panels[input] = bump.used - before - slots * needs.messages[input];
        needs.visits += slots * peaks->visits;
        needs.workspace[IN_PLACE] -= round_up(slots * needs.messages[input], CACHE_LINE) -
                                     round_up(slots * (peaks->sent + peaks->remote), CACHE_LINE);
        needs.longest_message = larger(needs.longest_message, larger(peaks->sent, peaks->blocks));
    }
    const int threads = run->schedule.survey->census.threads;
    run->mirroring = bump_take(&bump, sparse_mirroring_bytes(run->schedule.product->c, threads), 1);
    needs.workspace[COPIED] = lay_out_local(run, &bump, widest);
    /* The finder's keys must fit an int, as a message's length must. */
    needs.longest_message = larger(needs.longest_message, widest[COLUMNS] << run->work.kind_bits);
    needs.workspace[IN_PLACE] += needs.workspace[COPIED];
    return needs;
}

/* Collective. Provides workspace, beside what the call holds outside it. */
static weft_status reserve(const SparseProduct *product, const Survey *survey, int64_t bytes,
                           int64_t outside) {
    Machine rest = survey->census.machine;
    rest.memory_limit -= outside;
    return context_reserve(product->context, &rest, bytes);
}

/* Collective. Gives the run a plan's schedule and messages, and finds the largest needs. */
static weft_status count(SparseRun *run, const SparseProduct *product, const Survey *survey,
                         SparsePlan plan, PlanNeeds *needs) {
    run_free(run);
    const bool is_open = sparse_schedule_open(&run->schedule, product, survey, plan);
    const bool is_counted = counts_make(&run->counts, &run->schedule, is_open);
    *needs = is_counted ? lay_out(run) : (PlanNeeds){.has_failed = true};
    comm_most(&product->context->comm, (int64_t *)needs, sizeof *needs / sizeof(int64_t));
    const weft_status own = is_counted ? WEFT_OK : product_out_of_memory(product);
    return needs->has_failed ? comm_agree(&product->context->comm, own) : WEFT_OK;
}

static MemoryUse use_of(SparseRun *run, const PlanNeeds *needs) {
    MemoryUse use = {.counts = (double)needs->counts, .sums = (double)needs->sums};
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        use.messages[input] = (double)needs->messages[input];
        use.panels[input] = (double)needs->panels[input];
    }
    for (int d = ROWS; d <= SUMMED; d++) {
        int64_t widest[3] = {1, 1, 1};
        const int64_t fixed = lay_out_local(run, &(Bump){0}, widest);
        widest[d] = larger(needs->widest[d], 1);
        use.lists[d] = (double)(lay_out_local(run, &(Bump){0}, widest) - fixed);
    }
    return use;
}

/* Collective. */
static weft_status fit(SparseRun *run, const SparseProduct *product, const Survey *survey,
                       SparsePlan plan, int64_t tables, PlanNeeds *needs) {
    const Census *census = &survey->census;
    int64_t least = SATURATED;
    for (bool has_plan = true; has_plan;) {
        TRY(count(run, product, survey, plan, needs));
        const int64_t total = needs->workspace[COPIED] + needs->counts + tables;
        const int64_t excess = needs->longest_message - EXCHANGE_MOST_BYTES;
        least = excess > 0 ? least : smaller(least, total);
        if (least <= machine_buffer_limit(&census->machine)) {
            return WEFT_OK;
        }
        has_plan = plan_refine(census, use_of(run, needs), total, excess, &plan);
    }
    return least < SATURATED ? machine_refuse(&census->machine, plan_enough_memory(least, tables))
                             : FAIL(WEFT_ERROR_MEMORY,
                                    "the blocks are too large for messages of %" PRId64 " bytes",
                                    (int64_t)EXCHANGE_MOST_BYTES);
}

/* Collective. If the system refuses shared memory, MPI copies the messages, which takes no more. */
static weft_status take_workspace(SparseRun *run, const PlanNeeds *needs, int64_t tables) {
    const SparseProduct *product = run->schedule.product;
    const Survey *survey = run->schedule.survey;
    weft_context *context = product->context;
    int64_t outside = tables + needs->counts + needs->visits;
    bool is_in_place = context->shared_memory && needs->workspace[IN_PLACE] + outside <=
                                                     machine_buffer_limit(&survey->census.machine);
    if (is_in_place) {
        TRY(reserve(product, survey, needs->workspace[IN_PLACE], outside));
        is_in_place = context->shared_memory;
    }
    if (!is_in_place) {
        outside = tables + needs->counts;
        TRY(reserve(product, survey, needs->workspace[COPIED], outside));
    } else if (context->workspace.visits) {
        context->workspace.visits->allowed += needs->visits / GRANULE;
    }
    int64_t *peak = &context->meter.counters[WEFT_COUNTER_WORKSPACE_BYTES];
    *peak = larger(*peak, context->workspace.bytes + (int64_t)sizeof(PlanCache) + outside);
    run->workspace = context->workspace;
    run->workspace.shared &= is_in_place;
    lay_out(run);
    return WEFT_OK;
}

weft_status run_prepare(SparseRun *run, const SparseProduct *product, const Survey *survey) {
    const Census *census = &survey->census;
    LayerChoice choice;
    plan_list_layers(census, &choice);
    if (choice.count > 1) {
        survey_layers(survey, product, &choice);
    }
    const Layers layers = plan_choose_layers(census, &choice);
    const int64_t tables = survey->table_bytes + counts_table_bytes(census) +
                           sparse_schedule_bytes(product, survey, &layers);
    PlanNeeds needs;
    TRY(reserve(product, survey, 0, tables)); /* an earlier call's workspace may leave no room */
    TRY(fit(run, product, survey, plan_estimate(census, layers, tables), tables, &needs));
    counts_share_filled(&run->counts);
    return take_workspace(run, &needs, tables);
}

void run_free(SparseRun *run) {
    counts_free(&run->counts);
    sparse_schedule_close(&run->schedule);
}
