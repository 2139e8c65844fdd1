#include "sparse/plan.h"

#include "base/status.h"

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
};

/* Bytes on the rank that needs the most. */
typedef struct {
    int64_t workspace;   /* all but the manifests */
    int64_t inputs[2];   /* the part of it that follows an input's panels */
    int64_t largest_box; /* bounds a message */
} Need;

/* The buffers that do not follow the panels take a fixed share of the limit. */
static void size_local_buffers(SparsePlan *plan, int64_t limit) {
    const Product *product = &plan->product;
    const int threads = product->context->backend.threads;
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
        const Range range = product_window(product, d, window);
        most = larger(most, blocking_own_before(product->blockings[d], range.end) -
                                blocking_own_before(product->blockings[d], range.begin));
    }
    return (int)most;
}

/* The most blocks of one class in a window. */
static int most_terms(const Product *product) {
    const Classes *classes = &product->classes;
    int64_t most = 0;
    for (int window = 0; window < product->windows[SUMMED]; window++) {
        const Range range = product_window(product, SUMMED, window);
        for (int fine_class = 0; fine_class < classes->count; fine_class++) {
            most = larger(most, classes_before(classes, fine_class, range.end) -
                                    classes_before(classes, fine_class, range.begin));
        }
    }
    return (int)most;
}

static Need carve_all(SparsePlan *plan, char *memory) {
    const Product *product = &plan->product;
    const int terms = most_terms(product);
    Carver carver = {memory, 0};
    Need need = {0};
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const int64_t before = carver.used;
        const Peaks *peaks = &plan->supplies[input].manifest.peaks;
        supply_carve(&plan->supplies[input], &carver,
                     input == INPUT_A ? most_in_a_window(product, ROWS) : terms);
        need.inputs[input] = carver.used - before;
        need.largest_box = larger(need.largest_box, larger(peaks->outbox, peaks->blocks));
    }
    work_carve(&plan->work, &carver, most_in_a_window(product, COLUMNS), terms);
    regions_carve(&plan->regions, &plan->work, &carver, terms);
    need.workspace = carver.used;
    return need;
}

static int64_t blocks_to_cut(const Product *product, int d) {
    return larger(product->blockings[d]->count, 1);
}

static void set_span(Product *product, int d, int64_t span) {
    product->windows[d] = (int)divide_up(blocks_to_cut(product, d), span);
    product->spans[d] = divide_up(blocks_to_cut(product, d), product->windows[d]);
}

static int64_t manifests_bytes(const Product *product) {
    return manifest_bytes(product, INPUT_A) + manifest_bytes(product, INPUT_B);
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

/* What was measured with other windows, scaled as if blocks were spread evenly. */
static double expected_bytes(const Product *product, const Product *measured, const Need *need) {
    double bytes = (double)(need->workspace + manifests_bytes(product));
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const double share = (double)product->spans[input] / (double)measured->spans[input] *
                             (double)product->spans[SUMMED] / (double)measured->spans[SUMMED];
        bytes -= (double)need->inputs[input] * (1 - share);
    }
    const double per_column = sizeof(Column) + sizeof(int);
    const double columns = (double)(measured->spans[COLUMNS] - product->spans[COLUMNS]) /
                           product->c->grid->map.shape[COLUMNS];
    return bytes - columns * per_column -
           (double)(measured->spans[SUMMED] - product->spans[SUMMED]) / product->classes.count *
               sizeof(Term);
}

/* Cuts where a byte saved costs least, until the plan should fit. False if no cut saves anything.
 */
static bool cut_further(Product *product, const Need *need, const Weights *weights, double limit) {
    const Product measured = *product;
    bool has_cut = false;
    while (!has_cut || expected_bytes(product, &measured, need) > limit) {
        Product best = *product;
        double best_price = INFINITY;
        for (int d = ROWS; d <= SUMMED; d++) {
            Product trial = *product;
            set_span(&trial, d, larger(trial.spans[d] * 3 / 4, 1));
            const double saved =
                expected_bytes(product, &measured, need) - expected_bytes(&trial, &measured, need);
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

static weft_status measure(SparsePlan *plan, Need *need) {
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        manifest_free(&plan->supplies[input].manifest);
        TRY(manifest_make(&plan->supplies[input].manifest, &plan->product, input));
    }
    *need = carve_all(plan, NULL);
    team_most(&plan->product.context->team, &need->workspace, sizeof *need / sizeof(int64_t));
    return WEFT_OK;
}

/* Collective. The bytes of the three matrices on the rank that has the fewest, and C's bytes on an
 * average rank if the inputs' blocks lay at random. */
static int64_t survey(const Product *product, double *c_bytes) {
    const Team *team = &product->context->team;
    const weft_sparse *a = product->inputs[INPUT_A].matrix;
    const weft_sparse *b = product->inputs[INPUT_B].matrix;
    const bool inside = product->c->grid->position[ROWS] >= 0;
    int64_t least =
        inside ? -(a->arena.taken + b->arena.taken + product->c->arena.taken) : -SATURATED;
    int64_t blocks[2] = {weft_sparse_local_blocks(a), weft_sparse_local_blocks(b)};
    team_most(team, &least, 1);
    team_sum(team, blocks, 2);
    double per_block = (double)blocks[INPUT_A] * (double)blocks[INPUT_B];
    for (int d = ROWS; d <= SUMMED; d++) {
        per_block /= fmax(product->blockings[d]->count, 1);
    }
    /* Where a block of C has only one product, further windows hardly visit it again. */
    *c_bytes = fmin(per_block, 1) * (double)blocking_extent(product->blockings[ROWS]) *
               (double)blocking_extent(product->blockings[COLUMNS]) *
               elements[product->c->type].bytes / team->ranks;
    return -least;
}

weft_status sparse_plan(SparsePlan *plan) {
    Product *product = &plan->product;
    weft_context *context = product->context;
    Weights weights = {0};
    Machine machine = context_machine(context, survey(product, &weights.c));
    const int64_t limit = machine_buffer_limit(&machine);
    size_local_buffers(plan, limit);
    for (int d = ROWS; d <= SUMMED; d++) {
        set_span(product, d, blocks_to_cut(product, d));
    }
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        plan->supplies[input] = (Supply){.product = product, .input = input};
    }
    Need need;
    TRY(measure(plan, &need));
    weights.inputs[INPUT_A] = (double)need.inputs[INPUT_A];
    weights.inputs[INPUT_B] = (double)need.inputs[INPUT_B];
    while (need.workspace + manifests_bytes(product) > limit ||
           need.largest_box > EXCHANGE_MOST_BYTES) {
        const int64_t needed = need.workspace + manifests_bytes(product);
        if (!cut_further(product, &need, &weights, 0.95 * fmin((double)limit, (double)needed))) {
            return FAIL(WEFT_ERROR_MEMORY,
                        "a memory limit of %" PRId64
                        " bytes is too small: this call needs about %" PRId64,
                        machine.memory_limit, needed + needed / 2 + (int64_t)sizeof(PlanCache));
        }
        TRY(measure(plan, &need));
    }
    machine.memory_limit -= manifests_bytes(product);
    const bool expects_sharing = context->shared_memory;
    TRY(context_reserve(context, &machine, need.workspace));
    if (context->shared_memory != expects_sharing) {
        /* The system refused, so neighbours need inboxes after all. */
        sparse_plan_free(plan);
        return sparse_plan(plan);
    }
    int64_t *peak = &context->meter.counters[WEFT_COUNTER_WORKSPACE_BYTES];
    *peak = larger(*peak, context->workspace.bytes + (int64_t)sizeof(PlanCache) +
                              manifests_bytes(product));
    carve_all(plan, context->workspace.memory);
    return WEFT_OK;
}

void sparse_plan_free(SparsePlan *plan) {
    manifest_free(&plan->supplies[INPUT_A].manifest);
    manifest_free(&plan->supplies[INPUT_B].manifest);
}
