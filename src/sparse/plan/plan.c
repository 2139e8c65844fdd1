#include "sparse/plan/plan.h"

#include "sparse/plan/layer_choice.h"
#include "sparse/plan/tables.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* Regions of this size run at BLAS's full speed, and their copies cost a few percent. */
    LARGEST_EDGE = 1280,
    REGION_DEPTH = 288,
    /* Enough for the longest groups, and still within the second-level cache. */
    LARGEST_BATCH = 4096,
    SMALLEST_BATCH = 32,
    BYTES_PER_BATCH_ENTRY = 128,
    LARGEST_PACKED_STRIP = 2 << 20,
    SMALLEST_SUMS_BOX = 1 << 10,
    /* Below this limit only the frugal plan is tried. Others could fit by luck, and a refusal could
     * then not say which limit is the smallest. */
    LEAST_GENEROUS_LIMIT = 256 << 10,
};

/* Bytes on the rank that needs the most. */
typedef struct {
    int64_t workspace;
    int64_t visits;      /* of neighbours' messages, which count as the reader's memory */
    int64_t counts[2];   /* by input */
    int64_t inputs[2];   /* the part of all that which follows an input's panels */
    int64_t sums;        /* the part that follows the partial sums */
    int64_t largest_box; /* bounds a message */
} Need;

/* A neighbour's message is read where it lies, or if that takes too much memory, copied by MPI. */
enum { IN_PLACE, COPIED, WAYS };

/* What is the same for every plan of a call, and on every rank. */
typedef struct {
    Machine machine;
    int64_t input_bytes[2]; /* on all ranks together */
    double c_bytes;         /* on an average rank, if the inputs' blocks lay at random */
    int64_t first_tables;   /* on the rank with the largest */
} Survey;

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
                        .strip_room = smaller(larger(limit, 0) / 16, LARGEST_PACKED_STRIP)};
    const int64_t longest = larger(blocking_extent(product->blockings[ROWS]),
                                   blocking_extent(product->blockings[COLUMNS]));
    const double room = (double)limit / 3 / elements[product->c->type].bytes;
    int64_t edge = smaller(round_up(longest + longest / 8, 16), LARGEST_EDGE);
    while (edge >= 48 && (double)(edge * (edge + 2 * smaller(edge, REGION_DEPTH))) > room) {
        edge -= 16;
    }
    plan->regions = edge >= 48
                        ? (Regions){.edge = (int)edge, .depth = (int)smaller(edge, REGION_DEPTH)}
                        : (Regions){0};
}

/* The most of this rank's rows or columns of C in a window. */
static int most_in_a_window(const Product *product, int d) {
    int64_t most = 0;
    for (int window = 0; window < product->windows[d]; window++) {
        const Range own = product_own_window(product, d, window);
        most = larger(most, own.end - own.begin);
    }
    return (int)most;
}

/* The most blocks in a window of one of this rank's classes. */
static int most_k_blocks(const Product *product) {
    const Classes *classes = &product->classes;
    int64_t most = 0;
    for (int window = 0; product->layer >= 0 && window < product->windows[SUMMED]; window++) {
        const Range range = product_window(product, SUMMED, window);
        for (int shift = 0; shift < product->layers.shifts; shift++) {
            const int fine_class = product_class(product, shift);
            most = larger(most, classes_before(classes, fine_class, range.end) -
                                    classes_before(classes, fine_class, range.begin));
        }
    }
    return (int)most;
}

static Need lay_out_all(SparsePlan *plan, char *memory, int way) {
    const Product *product = &plan->product;
    const weft_context *context = product->context;
    const int k_blocks = most_k_blocks(product);
    Bump bump = {memory, 0};
    sums_lay_out(&plan->sums, &bump);
    Need need = {.sums = bump.used - 2 * plan->sums.box_bytes, .largest_box = plan->sums.box_bytes};
    if (way == IN_PLACE && product->layers.count > 1 &&
        context_is_neighbour(context, context->comm.rank)) {
        need.visits = exchange_visit_bytes(plan->sums.box_bytes);
    }
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const Counts *counts = &plan->panel_exchanges[input].counts;
        const int64_t visits = way == IN_PLACE ? counts->peaks.visits : 0;
        const int64_t before = bump.used;
        panels_lay_out(&plan->panel_exchanges[input], &bump,
                       input == INPUT_A ? most_in_a_window(product, ROWS) : k_blocks,
                       way == COPIED);
        need.inputs[input] = bump.used - before + visits;
        need.visits += visits;
        need.counts[input] = counts_bytes(counts);
        need.largest_box =
            larger(need.largest_box, larger(counts->peaks.outbox, counts->peaks.blocks));
    }
    work_lay_out(&plan->work, &bump, most_in_a_window(product, COLUMNS), k_blocks);
    regions_lay_out(&plan->regions, &plan->work, &bump, k_blocks);
    need.workspace = bump.used;
    return need;
}

static int64_t table_bytes(const Product *product, const Survey *survey) {
    return survey->first_tables + tables_complete_bytes(product);
}

static int64_t total_bytes(const Product *product, const Survey *survey, const Need *need) {
    return need->workspace + need->visits + need->counts[INPUT_A] + need->counts[INPUT_B] +
           table_bytes(product, survey);
}

static int64_t blocks_to_cut(const Product *product, int d) {
    return larger(product->blockings[d]->count, 1);
}

static void set_span(Product *product, int d, int64_t span) {
    product->windows[d] = (int)divide_up(blocks_to_cut(product, d), span);
    product->spans[d] = divide_up(blocks_to_cut(product, d), product->windows[d]);
}

/* What the uncut panels take, and roughly C's bytes: the weights of cutting each dimension. */
typedef struct {
    double inputs[2], c;
} Weights;

/* Windows of rows fetch B again, windows of columns fetch A again, and windows of the summed
 * dimension visit C again. */
static double repeated_bytes(const Product *product, const Weights *weights) {
    return weights->inputs[INPUT_A] * product->windows[COLUMNS] +
           weights->inputs[INPUT_B] * product->windows[ROWS] +
           weights->c * product->windows[SUMMED];
}

/* The bytes that other windows would save, if blocks were spread evenly. */
static double expected_saving(const Product *product, const Product *measured, const Need *need) {
    double shares[3];
    for (int d = ROWS; d <= SUMMED; d++) {
        shares[d] = (double)product->spans[d] / (double)measured->spans[d];
    }
    double saving = (double)need->sums * (1 - shares[ROWS] * shares[COLUMNS]);
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const double rounds =
            (double)counts_rounds(product, input) / (double)counts_rounds(measured, input);
        saving += (double)need->inputs[input] * (1 - shares[input] * shares[SUMMED]) +
                  (double)need->counts[input] * (1 - rounds);
    }
    const double per_column = sizeof(Column) + sizeof(int);
    const double columns = (double)(measured->spans[COLUMNS] - product->spans[COLUMNS]) /
                           product->layers.tiles[COLUMNS];
    return saving + columns * per_column +
           (double)(measured->spans[SUMMED] - product->spans[SUMMED]) / product->classes.count *
               sizeof(KBlock);
}

/* Cuts where a byte saved costs least, until that should save enough. False if no cut saves
 * anything.
 */
static bool cut_further(Product *product, const Need *need, const Weights *weights, double enough) {
    const Product measured = *product;
    bool has_cut = false;
    while (!has_cut || expected_saving(product, &measured, need) < enough) {
        Product best = *product;
        double best_price = INFINITY;
        for (int d = ROWS; d <= SUMMED; d++) {
            Product trial = *product;
            set_span(&trial, d, larger(trial.spans[d] * 3 / 4, 1));
            const double saved = expected_saving(&trial, &measured, need) -
                                 expected_saving(product, &measured, need);
            const double price =
                (repeated_bytes(&trial, weights) - repeated_bytes(product, weights)) / saved;
            if (saved > 0 && price < best_price) {
                best = trial;
                best_price = price;
            }
        }
        if (isinf(best_price)) {
            break;
        }
        *product = best;
        has_cut = true;
    }
    return has_cut;
}

static weft_status measure(SparsePlan *plan, Need needs[WAYS]) {
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        counts_free(&plan->panel_exchanges[input].counts);
        plan->panel_exchanges[input] = (PanelExchange){.product = &plan->product, .input = input};
        TRY(counts_make(&plan->panel_exchanges[input].counts, &plan->product, input));
    }
    for (int way = IN_PLACE; way < WAYS; way++) {
        needs[way] = lay_out_all(plan, NULL, way);
    }
    comm_most(&plan->product.context->comm, &needs->workspace,
              WAYS * sizeof(Need) / sizeof(int64_t));
    return WEFT_OK;
}

/* Collective. Cuts until the plan fits or no cut helps, and finds the least that a plan
 * on the way needed. A frugal search has the smallest buffers and takes steps that do not depend on
 * the limit, so if it fails, it would succeed with a limit of `least`. */
static weft_status search(SparsePlan *plan, const Survey *survey, bool is_frugal, Need needs[WAYS],
                          int64_t *least) {
    Product *product = &plan->product;
    const int64_t limit = machine_buffer_limit(&survey->machine);
    *least = SATURATED;
    size_local_buffers(plan, is_frugal ? 0 : limit);
    for (int d = ROWS; d <= SUMMED; d++) {
        set_span(product, d, blocks_to_cut(product, d));
    }
    TRY(measure(plan, needs));
    const int64_t *uncut = needs[COPIED].inputs;
    const Weights weights = {{(double)uncut[INPUT_A], (double)uncut[INPUT_B]}, survey->c_bytes};
    for (;;) {
        const bool copies = total_bytes(product, survey, &needs[COPIED]) <
                            total_bytes(product, survey, &needs[IN_PLACE]);
        const Need *need = &needs[copies ? COPIED : IN_PLACE];
        const int64_t needed = total_bytes(product, survey, need);
        const int64_t box_excess = need->largest_box - EXCHANGE_MOST_BYTES;
        *least = box_excess > 0 ? *least : smaller(*least, needed);
        const double aim = is_frugal ? 0.5 * (double)needed : 0.95 * (double)limit;
        if ((box_excess <= 0 && needed <= limit) ||
            !cut_further(product, need, &weights, fmax((double)needed - aim, (double)box_excess))) {
            return WEFT_OK;
        }
        TRY(measure(plan, needs));
    }
}

/* Collective. Makes the tables for the product's layers, and finds its windows. `least` is above
 * the limit if there are none. */
static weft_status fit(SparsePlan *plan, const Survey *survey, Need needs[WAYS], int64_t *least) {
    Product *product = &plan->product;
    /* An earlier call's workspace may have left no room for the tables. */
    Machine rest = survey->machine;
    rest.memory_limit -= table_bytes(product, survey);
    TRY(context_reserve(product->context, &rest, 0));
    TRY(tables_complete(product, &plan->sums));
    const int64_t limit = machine_buffer_limit(&survey->machine);
    if (limit >= LEAST_GENEROUS_LIMIT) {
        TRY(search(plan, survey, false, needs, least));
    }
    return limit >= LEAST_GENEROUS_LIMIT && *least <= limit
               ? WEFT_OK
               : search(plan, survey, true, needs, least);
}

/* Collective. The default limit follows the rank whose three matrices are the smallest. */
static Survey take_survey(const Product *product) {
    const Communicator *comm = &product->context->comm;
    const weft_sparse *a = product->inputs[INPUT_A].matrix;
    const weft_sparse *b = product->inputs[INPUT_B].matrix;
    const bool inside = product->c->grid->position[ROWS] >= 0;
    int64_t most[2] = {inside ? -(a->arena.taken + b->arena.taken + product->c->arena.taken)
                              : -SATURATED,
                       tables_start_bytes(product)};
    int64_t sums[4] = {weft_sparse_local_blocks(a), weft_sparse_local_blocks(b), a->arena.taken,
                       b->arena.taken};
    comm_most(comm, most, 2);
    comm_sum(comm, sums, 4);
    double per_block = (double)sums[INPUT_A] * (double)sums[INPUT_B];
    for (int d = ROWS; d <= SUMMED; d++) {
        per_block /= fmax(product->blockings[d]->count, 1);
    }
    Survey survey = {context_machine(product->context, -most[0]), .first_tables = most[1]};
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        survey.input_bytes[input] = sums[2 + input] + sums[input] * (int64_t)sizeof(Label);
    }
    /* Where a block of C has only one product, further windows hardly visit it again. */
    survey.c_bytes = fmin(per_block, 1) * (double)blocking_extent(product->blockings[ROWS]) *
                     (double)blocking_extent(product->blockings[COLUMNS]) *
                     elements[product->c->type].bytes / comm->ranks;
    return survey;
}

/* Collective. */
static weft_status reserve(SparsePlan *plan, const Survey *survey, const Need needs[WAYS]) {
    Product *product = &plan->product;
    weft_context *context = product->context;
    const int64_t limit = machine_buffer_limit(&survey->machine);
    const int way = total_bytes(product, survey, &needs[IN_PLACE]) <= limit ? IN_PLACE : COPIED;
    const int64_t outside = total_bytes(product, survey, &needs[way]) - needs[way].workspace;
    Machine rest = survey->machine;
    rest.memory_limit -= outside;
    TRY(context_reserve(context, &rest, needs[way].workspace));
    int64_t *peak = &context->meter.counters[WEFT_COUNTER_WORKSPACE_BYTES];
    *peak = larger(*peak, context->workspace.bytes + (int64_t)sizeof(PlanCache) + outside);
    product->workspace = context->workspace;
    product->workspace.shared &= way == IN_PLACE;
    lay_out_all(plan, context->workspace.memory, way);
    return WEFT_OK;
}

static weft_status refuse(const Survey *survey, int64_t least) {
    return least < SATURATED ? machine_refuse(&survey->machine, least)
                             : FAIL(WEFT_ERROR_MEMORY,
                                    "the blocks are too large for messages of %" PRId64 " bytes",
                                    (int64_t)EXCHANGE_MOST_BYTES);
}

weft_status sparse_plan(SparsePlan *plan) {
    Product *product = &plan->product;
    weft_context *context = product->context;
    const Survey survey = take_survey(product);
    const int64_t limit = machine_buffer_limit(&survey.machine);
    const int64_t room_for_sums = limit >= LEAST_GENEROUS_LIMIT ? limit / 2 : 0;
    TRY(layers_choose(product, context->layers, room_for_sums, survey.input_bytes));
    Need needs[WAYS];
    int64_t least = SATURATED;
    TRY(fit(plan, &survey, needs, &least));
    if (least > limit && context->layers == 0 && product->layers.count > 1) {
        product->layers = layers_make(product->c->grid->map.shape, 1, 1, product->layers.leading);
        TRY(fit(plan, &survey, needs, &least));
    }
    if (least > limit) {
        return refuse(&survey, least);
    }
    const bool expects_sharing = context->shared_memory;
    TRY(reserve(plan, &survey, needs));
    if (context->shared_memory != expects_sharing) {
        /* The system refused, so neighbours need inboxes after all. */
        sums_close(&plan->sums);
        return sparse_plan(plan);
    }
    return WEFT_OK;
}

void sparse_plan_free(SparsePlan *plan) {
    counts_free(&plan->panel_exchanges[INPUT_A].counts);
    counts_free(&plan->panel_exchanges[INPUT_B].counts);
    tables_free(&plan->product, &plan->sums);
}
