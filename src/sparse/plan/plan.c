/* Windows are chosen from an estimate. The messages are then counted, which shows exactly what the
 * plan needs. Only if that is too much, as with a very uneven pattern, is it cut and counted again.
 */
#include "sparse/plan/plan.h"

#include "sparse/plan/cuts.h"
#include "sparse/plan/estimate.h"
#include "sparse/plan/layer_choice.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    /* Long enough for any group, and still within the second-level cache. */
    LARGEST_BATCH = 2048,
    SMALLEST_BATCH = 32,
    LONGEST_FULL_ROW = 16384,
    BYTES_PER_BATCH_ENTRY = 128,
    SMALLEST_SUMS_BOX = 1 << 10,
    /* Below this limit only the frugal plan is tried. Others could fit by luck, and a refusal could
     * then not say which limit is the smallest. */
    LEAST_GENEROUS_LIMIT = 256 << 10,
};

/* Of the limit: windows are never quite even. Each time that they turn out too uneven for that, the
 * aim is lowered. */
#define AIM 0.9
#define LOWER_AIM 0.75

/* Bytes on the rank that needs the most. */
typedef struct {
    int64_t workspace;
    int64_t visits; /* of neighbours' messages, which count as the reader's memory */
    int64_t counts, boxes[2], panels[2], sums, lists[3]; /* as in a Demand */
    int64_t largest_box;                                 /* bounds a message */
    int64_t has_failed;
} Need;

/* A neighbour's message is read where it lies, or if that takes too much memory, copied by MPI. */
enum { IN_PLACE, COPIED, WAYS };

/* The buffers that do not follow the panels take a fixed share of the limit. */
static void size_local_buffers(SparsePlan *plan, int64_t limit) {
    const Product *product = &plan->product;
    const int threads = product->context->backend.threads;
    limit /= product->layers.count > 1 ? 2 : 1; /* the other half is for partial sums */
    sums_size_boxes(&plan->sums,
                    larger(smaller(limit / 16, hardware_cached_bytes(&product->context->hardware)),
                           SMALLEST_SUMS_BOX));
    const int64_t batch = limit / 16 / threads / BYTES_PER_BATCH_ENTRY;
    plan->work = (Work){.product = product,
                        .threads = threads,
                        .batch = (int)larger(smaller(batch, LARGEST_BATCH), SMALLEST_BATCH),
                        .full_row.room = (int)smaller(
                            larger(limit, 0) / 32 / 2 / (int64_t)sizeof(Pair), LONGEST_FULL_ROW)};
    plan->regions = regions_within(product, limit / 3);
}

static int64_t lay_out_local_buffers(SparsePlan *plan, Bump *bump, const int widest[3]) {
    const int64_t before = bump->used;
    work_lay_out(&plan->work, bump, widest);
    regions_lay_out(&plan->regions, &plan->work, bump, widest[SUMMED]);
    return bump->used - before;
}

/* What those take for an index of each dimension. */
static void weigh_local_buffers(SparsePlan *plan, double index_bytes[3]) {
    enum { MANY = 1 << 12 };
    const int64_t fixed = lay_out_local_buffers(plan, &(Bump){0}, (int[3]){0});
    for (int d = ROWS; d <= SUMMED; d++) {
        int widest[3] = {0};
        widest[d] = MANY;
        index_bytes[d] = (double)(lay_out_local_buffers(plan, &(Bump){0}, widest) - fixed) / MANY;
    }
}

static Need lay_out_all(SparsePlan *plan, char *memory, int way, const double index_bytes[3]) {
    const Product *product = &plan->product;
    const weft_context *context = product->context;
    Bump bump = {memory, 0};
    sums_lay_out(&plan->sums, &bump);
    Need need = {.counts = counts_bytes(&plan->counts),
                 .sums = larger(bump.used - 2 * plan->sums.box_bytes, 0),
                 .largest_box = plan->sums.box_bytes};
    if (way == IN_PLACE && product->layers.count > 1 &&
        context_is_neighbour(context, context->comm.rank)) {
        need.visits = exchange_visit_bytes(plan->sums.box_bytes);
    }
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const Peaks *peaks = &plan->counts.peaks[input];
        const int64_t slots = smaller(counts_rounds(product, input), SLOTS);
        const int64_t visits = way == IN_PLACE ? peaks->visits : 0;
        const int64_t before = bump.used;
        PanelExchange *panels = &plan->panel_exchanges[input];
        *panels = (PanelExchange){product, &plan->counts, plan->tables.tallies, .input = input};
        const int64_t boxes = panels_lay_out(panels, &bump, way == COPIED);
        need.boxes[input] = boxes + visits;
        need.panels[input] = bump.used - before - slots * boxes;
        need.visits += slots * visits;
        need.largest_box = larger(need.largest_box, larger(peaks->outbox, peaks->blocks));
    }
    int widest[3];
    for (int d = ROWS; d <= SUMMED; d++) {
        widest[d] = product_widest_scope(product, d);
        need.lists[d] = (int64_t)(index_bytes[d] * widest[d]);
    }
    lay_out_local_buffers(plan, &bump, widest);
    need.workspace = bump.used;
    return need;
}

/* One search for windows. */
typedef struct {
    const Survey *survey;
    int64_t limit;
    bool has_tables;
    double index_bytes[3];
    Need needs[WAYS];
    int64_t least; /* that any plan on the way has needed */
} Search;

static int64_t total_bytes(const Product *product, const Search *search, int way) {
    const Need *need = &search->needs[way];
    return need->workspace + need->visits + need->counts + search->survey->table_bytes +
           sums_table_bytes(product);
}

/* Collective. */
static weft_status measure(SparsePlan *plan, Search *search) {
    const Product *product = &plan->product;
    counts_free(&plan->counts);
    const bool is_counted =
        counts_make(&plan->counts, product, search->has_tables ? &plan->tables.tallies : NULL);
    for (int way = IN_PLACE; way < WAYS; way++) {
        search->needs[way] = is_counted ? lay_out_all(plan, NULL, way, search->index_bytes)
                                        : (Need){.has_failed = true};
    }
    comm_most(&product->context->comm, &search->needs->workspace,
              WAYS * sizeof(Need) / sizeof(int64_t));
    return search->needs->has_failed
               ? comm_agree(&product->context->comm,
                            is_counted ? WEFT_OK : product_out_of_memory(product))
               : WEFT_OK;
}

static Demand demand_of(const Product *product, const Need *need, int64_t total) {
    Demand demand = {product->cuts, product->layers.shifts, .counts = (double)need->counts,
                     .sums = (double)need->sums};
    for (int d = ROWS; d <= SUMMED; d++) {
        demand.lists[d] = (double)need->lists[d];
    }
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        demand.boxes[input] = (double)need->boxes[input];
        demand.panels[input] = (double)need->panels[input];
    }
    demand.fixed = (double)total - demand_with(&demand, &demand.cuts);
    return demand;
}

/* Collective. Cuts until the plan fits or no cut helps. If a frugal search fails, it would succeed
 * with a limit of `least`. */
static weft_status search_windows(SparsePlan *plan, Search *search, bool is_frugal) {
    Product *product = &plan->product;
    const Weights weights = estimate_weights(product, search->survey);
    const double limit = (double)search->limit;
    size_local_buffers(plan, is_frugal ? 0 : search->limit);
    weigh_local_buffers(plan, search->index_bytes);
    estimate_cuts(product, search->survey, &weights, is_frugal ? 0 : AIM * limit,
                  regions_bytes(&plan->regions, product->c->type));
    if (search->has_tables) {
        tables_follow_layers(&plan->tables, product);
    }
    search->least = SATURATED;
    for (int recounts = 1;; recounts++) {
        TRY(measure(plan, search));
        const bool copies =
            total_bytes(product, search, COPIED) < total_bytes(product, search, IN_PLACE);
        const Need *need = &search->needs[copies ? COPIED : IN_PLACE];
        const int64_t needed = total_bytes(product, search, copies ? COPIED : IN_PLACE);
        const int64_t box_excess = need->largest_box - EXCHANGE_MOST_BYTES;
        search->least = box_excess > 0 ? search->least : smaller(search->least, needed);
        if (box_excess <= 0 && needed <= search->limit) {
            return WEFT_OK;
        }
        const Demand demand = demand_of(product, need, needed);
        const double wanted = is_frugal ? 0.5 * (double)needed : limit * pow(LOWER_AIM, recounts);
        const Cuts cuts = cuts_choose(&demand, &demand.cuts, &weights,
                                      fmin(wanted, (double)(needed - box_excess)));
        if (demand_with(&demand, &cuts) > (double)needed - 1) {
            return WEFT_OK;
        }
        product->cuts = cuts;
    }
}

/* Collective. Finds windows for the product's layers. `least` is above the limit if there are none.
 */
static weft_status fit(SparsePlan *plan, Search *search) {
    Product *product = &plan->product;
    sums_close(&plan->sums);
    Machine rest = search->survey->machine;
    rest.memory_limit -= search->survey->table_bytes + sums_table_bytes(product);
    TRY(context_reserve(product->context, &rest, 0));
    search->has_tables = sums_open(&plan->sums, product);
    if (!search->has_tables) {
        sums_close(&plan->sums);
        plan->sums.product = product;
    }
    if (search->limit >= LEAST_GENEROUS_LIMIT) {
        TRY(search_windows(plan, search, false));
    }
    return search->limit >= LEAST_GENEROUS_LIMIT && search->least <= search->limit
               ? WEFT_OK
               : search_windows(plan, search, true);
}

/* Collective. */
static weft_status reserve(SparsePlan *plan, const Search *search) {
    Product *product = &plan->product;
    weft_context *context = product->context;
    const int way = total_bytes(product, search, IN_PLACE) <= search->limit ? IN_PLACE : COPIED;
    const Need *need = &search->needs[way];
    const int64_t outside = total_bytes(product, search, way) - need->workspace;
    Machine rest = search->survey->machine;
    rest.memory_limit -= outside;
    TRY(context_reserve(context, &rest, need->workspace));
    if (context->workspace.visits) {
        context->workspace.visits->allowed += need->visits / GRANULE;
    }
    int64_t *peak = &context->meter.counters[WEFT_COUNTER_WORKSPACE_BYTES];
    *peak = larger(*peak, context->workspace.bytes + (int64_t)sizeof(PlanCache) + outside);
    product->workspace = context->workspace;
    product->workspace.shared &= way == IN_PLACE;
    lay_out_all(plan, context->workspace.memory, way, search->index_bytes);
    return WEFT_OK;
}

static weft_status refuse(const Search *search) {
    return search->least < SATURATED
               ? machine_refuse(&search->survey->machine, search->least)
               : FAIL(WEFT_ERROR_MEMORY,
                      "the blocks are too large for messages of %" PRId64 " bytes",
                      (int64_t)EXCHANGE_MOST_BYTES);
}

weft_status sparse_plan(SparsePlan *plan, const Survey *survey) {
    Product *product = &plan->product;
    weft_context *context = product->context;
    Search search = {survey, .limit = machine_buffer_limit(&survey->machine)};
    const int64_t room_for_sums = search.limit >= LEAST_GENEROUS_LIMIT ? search.limit / 2 : 0;
    layers_choose(product, survey, &plan->tables, room_for_sums);
    TRY(fit(plan, &search));
    if (search.least > search.limit && context->layers == 0 && product->layers.count > 1) {
        product->layers = layers_make(product->c->grid->map.shape, 1, 1, product->layers.leading);
        TRY(fit(plan, &search));
    }
    if (search.least > search.limit) {
        return refuse(&search);
    }
    const bool expects_sharing = context->shared_memory;
    TRY(reserve(plan, &search));
    if (context->shared_memory != expects_sharing) {
        /* The system refused, so neighbours need inboxes after all. */
        sums_close(&plan->sums);
        return sparse_plan(plan, survey);
    }
    counts_share_filled(&plan->counts, product);
    return WEFT_OK;
}

void sparse_plan_free(SparsePlan *plan) {
    counts_free(&plan->counts);
    sums_close(&plan->sums);
    free(plan->tables.memory);
}
