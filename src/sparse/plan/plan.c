#include "sparse/plan/plan.h"

#include <math.h>

/* The bytes of a step's lists: for each of a rank's rows, columns and blocks of k, and for each
 * product of a batch. */
enum { BYTES_PER_INDEX = 24, BYTES_PER_PRODUCT = 128 };

/* Smaller limits all go through the same plans, which start with the most shifts and no windows. So
 * a refusal can name the smallest of them that works. */
enum { LEAST_ESTIMATED_LIMIT = 256 << 10 };

/* A rank's blocks of an input, as they would travel. */
static double own_message_bytes(const Census *census, int input) {
    return (double)census->bytes[input] + (double)census->blocks[input] * sizeof(BlockHeader);
}

static int64_t largest_block(const Census *census, int d, int other) {
    return aligned_block_bytes(census->largest[d] * census->largest[other] * census->element_bytes);
}

double partial_sums_bytes(const Census *census, double blocks, double element_count) {
    const int padding = BLOCK_ALIGNMENT - census->element_bytes;
    return element_count * census->element_bytes + blocks * (double)(padding + sizeof(Block));
}

/* ---- Layers ---- */

int layers_place(const Layers *layers, int layer, int d) {
    const int period = (int)least_common_multiple(layers->fiber[ROWS], layers->fiber[COLUMNS]);
    return (layer + (d == layers->leading ? 0 : layer / (int)larger(period, 1))) % layers->fiber[d];
}

void layers_fiber_member(const Layers *layers, const int own[2], int distance, int position[2]) {
    const int *fiber = layers->fiber;
    const int place[2] = {own[ROWS] % fiber[ROWS], own[COLUMNS] % fiber[COLUMNS]};
    const int member = (place[ROWS] * fiber[COLUMNS] + place[COLUMNS] + distance) % layers->count;
    position[ROWS] = own[ROWS] - place[ROWS] + member / fiber[COLUMNS];
    position[COLUMNS] = own[COLUMNS] - place[COLUMNS] + member % fiber[COLUMNS];
}

/* True if a single layer is sure to have room for the largest blocks, and several are not. An
 * input's block is in both buffers of each slot and in a copy, and one of C in two messages and its
 * sums. */
static bool crowds_out_inputs(const Census *census, int64_t limit) {
    const int64_t inputs = (2 * SLOTS + 1) * (largest_block(census, ROWS, SUMMED) +
                                              largest_block(census, SUMMED, COLUMNS));
    const int64_t sums = 3 * largest_block(census, ROWS, COLUMNS) +
                         CACHE_LINE * (census->c_blocks[ROWS] + census->c_blocks[COLUMNS]);
    return inputs <= limit && inputs + sums > limit;
}

/* False if full partial sums do not fit half of the limit, or would cost more than sending every
 * block to everyone. */
static bool may_pay(const Census *census, const Layers *layers) {
    const Machine *machine = &census->machine;
    const int64_t limit = machine_buffer_limit(machine);
    const double sums = partial_sums_bytes(
        census, (double)census->c_blocks[ROWS] * (double)census->c_blocks[COLUMNS],
        (double)census->c_extents[ROWS] * (double)census->c_extents[COLUMNS]);
    const double inputs =
        machine->ranks * (own_message_bytes(census, INPUT_A) * census->shape[COLUMNS] +
                          own_message_bytes(census, INPUT_B) * census->shape[ROWS]);
    const double least_price =
        machine_is_one_node(machine) || machine->node_ranks == 1 ? 1 : NEIGHBOUR_PRICE;
    return limit >= LEAST_ESTIMATED_LIMIT && !crowds_out_inputs(census, limit) &&
           2 * sums / layers->grid[ROWS] / layers->grid[COLUMNS] <= (double)limit &&
           (census->retains_sparsity || sums * layers->count * least_price < inputs);
}

void plan_list_layers(const Census *census, LayerChoice *choice) {
    const int *shape = census->shape;
    choice->count = 0;
    for (int rows = 1; rows <= shape[ROWS]; rows++) {
        for (int columns = 1; shape[ROWS] % rows == 0 && columns <= shape[COLUMNS]; columns++) {
            const Layers layers = {rows * columns,
                                   {rows, columns},
                                   {shape[ROWS] / rows, shape[COLUMNS] / columns},
                                   census->summed_direction};
            if (shape[COLUMNS] % columns == 0 && choice->count < MOST_FIBER_SHAPES &&
                (census->forced_layers > 0 ? layers.count == census->forced_layers
                                           : layers.count == 1 || may_pay(census, &layers))) {
                choice->candidates[choice->count++] = layers;
            }
        }
    }
}

/* Saving traffic is of no use if some layers are left with most of the work. */
static bool is_balanced(const Census *census, const int64_t *class_bytes, int layers) {
    int64_t most = 0;
    int64_t total = 0;
    for (int layer = 0; layer < layers; layer++) {
        int64_t bytes = 0;
        for (int i = layer; i < census->shape[ROWS] * census->shape[COLUMNS]; i += layers) {
            bytes += class_bytes[i];
        }
        most = larger(most, bytes);
        total += bytes;
    }
    return (double)most * layers <= MOST_LAYER_IMBALANCE * (double)total;
}

Layers plan_choose_layers(const Census *census, const LayerChoice *choice) {
    Layers best = choice->candidates[0];
    double least = INFINITY;
    for (int i = 0; choice->count > 1 && i < choice->count; i++) {
        const int layers = choice->candidates[i].count;
        const double cost = (double)choice->traffic[i] * (layers > 1 ? 1 : 1 - LEAST_LAYER_SAVING);
        if (cost < least &&
            (census->forced_layers > 0 || is_balanced(census, choice->class_bytes, layers))) {
            best = choice->candidates[i];
            least = cost;
        }
    }
    return best;
}

/* ---- Fixed buffers ---- */

static int64_t region_bytes(const Census *census, int64_t edge) {
    return edge * (edge + 2 * smaller(edge, REGION_DEPTH)) * census->element_bytes;
}

/* Regions take up to a third of the limit, and batches and messages of sums a sixteenth each. With
 * layers, that is of the half that partial sums leave. A region would compute both halves of C. */
static FixedBuffers buffers_within(const Census *census, const Layers *layers, int64_t limit) {
    limit = limit < LEAST_ESTIMATED_LIMIT ? 0 : limit / (layers->count > 1 ? 2 : 1);
    const int64_t batch = limit / 16 / census->threads / BYTES_PER_PRODUCT;
    const int64_t longest = larger(census->c_extents[ROWS], census->c_extents[COLUMNS]);
    int64_t edge = smaller(round_up(longest + longest / 8, 16), LARGEST_REGION);
    while (edge > 0 && region_bytes(census, edge) > limit / 3) {
        edge -= 16;
    }
    const int64_t cached = smaller(limit / 16, hardware_cached_bytes(&census->machine.hardware));
    const int64_t one_block = BLOCK_ALIGNMENT + largest_block(census, ROWS, COLUMNS);
    const int64_t message =
        smaller(larger(cached, 1 << 10), EXCHANGE_MOST_BYTES) & -BLOCK_ALIGNMENT;
    return (FixedBuffers){(int)larger(smaller(batch, LARGEST_BATCH), SMALLEST_BATCH),
                          edge > SMALLEST_REGION && !census->computes_half ? (int)edge : 0,
                          layers->count > 1 ? larger(message, one_block) : 0};
}

/* ---- Windows ---- */

static int most_shifts(const Layers *layers) {
    return (int)least_common_multiple(layers->grid[ROWS], layers->grid[COLUMNS]);
}

/* What windows cost a rank, and the memory that they save if the blocks lie evenly. */
typedef struct {
    const int64_t *indices;
    double inputs[2], c; /* the cost of going through each operand once more */
    double lists[3];     /* and of a step's lists of indices, without windows */
    double work;         /* of all products, before the filter */
    double network[2];   /* of each input's way there, once; 0 within a node */
    int home_shifts;     /* with so many, a rank's first step has its own blocks; else 0 */
    MemoryUse use;
    Cuts cuts; /* with which that is used */
    int shifts;
} WindowModel;

/* With one shift and no windows. */
static WindowModel model_of(const Census *census, const Layers *layers) {
    const int64_t *indices = census->indices;
    WindowModel model = {
        indices, .cuts = {{indices[ROWS], indices[COLUMNS], indices[SUMMED]}, {1, 1, 1}}, 1};
    MemoryUse *use = &model.use;
    double products = (double)layers->count / (double)indices[SUMMED];
    const bool is_remote = !machine_is_one_node(&census->machine);
    double cells = 1;
    double block_elements = 1;
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        /* A rank gets the blocks of a row of its layer, or a column. It is one of those itself,
         * unless the blocks lie the other way round, as half of them do with a mirror. Of the
         * blocks that it keeps, half then need the mirror applied. */
        const int senders = layers->grid[!input];
        const double ranks = census->machine.ranks;
        const double kept = census->mirrors[input] ? 0.5 + 0.5 * senders / ranks
                                                   : census->is_plain[input] || ranks == 1;
        const double changed = census->mirrors[input] ? kept / 2 : census->transposes[input];
        const double blocks = (double)census->blocks[input];
        const double own = own_message_bytes(census, input);
        const double free = (double)indices[input] / layers->grid[input];
        model.inputs[input] = own * senders;
        use->messages[input] = 2 * own * (senders - kept);
        model.network[input] = is_remote * NETWORK_PRICE * own * (senders - kept);
        if (is_remote && kept == 1 && senders == ranks && !census->mirrors[input]) {
            model.home_shifts = senders;
        }
        use->panels[input] =
            blocks * senders * (1 + (senders > 1 || census->mirrors[input])) * sizeof(Block) +
            changed * own + (1 - changed) * blocks * sizeof(BlockHeader);
        use->lists[input] = model.lists[input] = BYTES_PER_INDEX * free;
        products *= blocks * senders;
        cells *= free;
        block_elements *= (double)census->c_extents[input] / (double)census->c_blocks[input];
    }
    use->lists[SUMMED] = model.lists[SUMMED] =
        BYTES_PER_INDEX * (double)indices[SUMMED] / layers->count;
    use->sums = layers->count > 1 ? partial_sums_bytes(census, cells, cells * block_elements) : 0;
    /* A further visit to a row of C also merges its list again. */
    const double revisited = fmin(products / cells, 1);
    model.c = fmin(products, cells) / (1 + census->computes_half) *
              (revisited * block_elements * census->element_bytes + 2 * sizeof(Block));
    const double depth = (double)census->bytes[INPUT_A] / (double)census->blocks[INPUT_A] /
                         ((double)census->c_extents[ROWS] / (double)census->c_blocks[ROWS]);
    model.work = products / (1 + census->computes_half) *
                 (PRODUCT_COST + TERM_COST * block_elements * depth);
    return model;
}

static bool starts_at_home(const WindowModel *model, double pieces) {
    return model->home_shifts > 0 && pieces >= model->home_shifts;
}

static double rounds_of(const Cuts *cuts, int input) {
    return (double)cuts->windows[input] * cuts->windows[SUMMED];
}

/* Messages have one slot if all travels in one round. */
static double memory_of(const WindowModel *model, const Cuts *cuts) {
    const MemoryUse *use = &model->use;
    const double pieces = (double)cuts->windows[SUMMED] * model->shifts;
    double shares[3];
    double bytes = use->fixed;
    for (int d = ROWS; d <= SUMMED; d++) {
        shares[d] = (double)cuts->spans[d] / (double)model->cuts.spans[d];
        bytes += use->lists[d] * shares[d];
    }
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const double slots =
            fmin(rounds_of(cuts, input) * model->shifts, SLOTS + starts_at_home(model, pieces));
        bytes +=
            (slots * use->messages[input] + use->panels[input]) * shares[input] * shares[SUMMED];
    }
    return bytes + use->sums * shares[ROWS] * shares[COLUMNS] +
           use->counts * (rounds_of(cuts, INPUT_A) + rounds_of(cuts, INPUT_B)) /
               (rounds_of(&model->cuts, INPUT_A) + rounds_of(&model->cuts, INPUT_B));
}

/* What the network adds to the work: an input that travels again, and what cannot be hidden. That
 * is the first step's transfer or, if the network is the slower, the last step's work. A rank that
 * starts with its own blocks hides transfers behind all work but that last step's. */
static double network_cost(const WindowModel *model, const Cuts *cuts, const bool keeps[2]) {
    const double pieces = (double)cuts->windows[SUMMED] * model->shifts;
    const double steps = pieces * cuts->windows[ROWS] * cuts->windows[COLUMNS];
    const double all = model->network[INPUT_A] + model->network[INPUT_B];
    const double last_work = model->work / steps;
    double again = 0;
    double first = 0;
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        again += model->network[input] * (cuts->windows[!input] - 1) * !keeps[input];
        first += model->network[input] / cuts->windows[input] / pieces;
    }
    const double unhidden =
        starts_at_home(model, pieces) ? fmax(all - (model->work - last_work), 0) : first;
    return all > 0 ? again + fmin(unhidden, last_work) + NETWORK_STEP_COST * steps : 0;
}

/* Windows of m go through B again, windows of n through A, and those of k through C. A panel is
 * kept if the steps between its uses need no other of its input. */
static double cost_of(const WindowModel *model, const Cuts *cuts) {
    const int *windows = cuts->windows;
    const double pieces = (double)windows[SUMMED] * model->shifts;
    const bool keeps[2] = {pieces == 1, pieces == 1 && windows[COLUMNS] == 1};
    double step = STEP_COST;
    for (int d = ROWS; d <= SUMMED; d++) {
        step += model->lists[d] * (double)cuts->spans[d] / (double)model->indices[d];
    }
    double cost = model->c * pieces + step * windows[ROWS] * windows[COLUMNS] * pieces;
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        cost += model->inputs[input] * (windows[!input] - 1) * (keeps[input] ? KEPT_PANEL_COST : 1);
    }
    return cost + network_cost(model, cuts, keeps);
}

/* Into at most so many even windows. */
static void cut(Cuts *cuts, int d, int64_t indices, int64_t windows) {
    cuts->windows[d] = (int)divide_up(indices, divide_up(indices, windows));
    cuts->spans[d] = divide_up(indices, cuts->windows[d]);
}

typedef struct {
    const WindowModel *model;
    double aim;
    Cuts best;
    double excess, cost; /* of the best */
} CutSearch;

/* Tries dimension `d` with a quarter more windows at a time, and for each count those after it.
 * Once cuts fit, finer ones only cost more. */
static void search_cuts(CutSearch *search, Cuts cuts, int d) {
    for (;;) {
        const double excess = fmax(memory_of(search->model, &cuts) - search->aim, 0);
        const double cost = cost_of(search->model, &cuts);
        if (excess < search->excess || (excess == search->excess && cost < search->cost)) {
            *search = (CutSearch){search->model, search->aim, cuts, excess, cost};
        }
        if (excess == 0 || (search->excess == 0 && cost >= search->cost)) {
            return;
        }
        if (d < SUMMED) {
            search_cuts(search, cuts, d + 1);
        }
        const int64_t span = smaller(cuts.spans[d] - 1, cuts.spans[d] * 4 / 5 + 1);
        if (span < 1) {
            return;
        }
        cut(&cuts, d, search->model->indices[d], divide_up(search->model->indices[d], span));
    }
}

/* The cheapest cuts within `aim` bytes, or else those that come nearest. None is coarser than the
 * first. */
static Cuts best_cuts(const WindowModel *model, Cuts first, double aim) {
    CutSearch search = {model, aim, first, INFINITY, INFINITY};
    search_cuts(&search, first, ROWS);
    return search.best;
}

/* The cuts that are wanted for speed, whatever the memory. Within a node those are pieces of k.
 * Across nodes they may also be windows of m or n, which divide one input and spare C. */
static Cuts fastest_cuts(const Census *census, const WindowModel *model) {
    const int64_t *indices = model->indices;
    Cuts best = model->cuts;
    if (machine_is_one_node(&census->machine)) {
        const double bytes = (model->use.messages[INPUT_A] + model->use.messages[INPUT_B]) / 2;
        const double pieces = bytes / fmax(NODE_PIECE_OVER_C * model->c, LEAST_NODE_PIECE);
        cut(&best, SUMMED, indices[SUMMED], larger((int64_t)pieces, 1));
        return best;
    }
    const int d = model->network[INPUT_A] >= model->network[INPUT_B] ? ROWS : COLUMNS;
    double least = INFINITY;
    for (int pieces = 1; pieces <= MOST_NETWORK_CUTS; pieces *= 2) {
        for (int windows = 1; windows <= MOST_NETWORK_CUTS; windows += (windows + 2) / 3) {
            Cuts cuts = model->cuts;
            cut(&cuts, SUMMED, indices[SUMMED], pieces);
            cut(&cuts, d, indices[d], windows);
            const double cost = cost_of(model, &cuts);
            best = cost < least ? cuts : best;
            least = fmin(cost, least);
        }
    }
    return best;
}

SparsePlan plan_estimate(const Census *census, Layers layers, int64_t table_bytes) {
    const int64_t limit = machine_buffer_limit(&census->machine);
    const int64_t k = census->indices[SUMMED];
    WindowModel model = model_of(census, &layers);
    SparsePlan plan = {
        layers, most_shifts(&layers), model.cuts, buffers_within(census, &layers, limit), 0, false};
    if (limit < LEAST_ESTIMATED_LIMIT) {
        return plan;
    }
    model.use.fixed = (double)(table_bytes + region_bytes(census, plan.buffers.region_edge));
    plan.cuts =
        best_cuts(&model, fastest_cuts(census, &model),
                  fmax(LIMIT_SHARE * (double)limit, LEAST_AIM_OVER_FIXED * model.use.fixed));
    /* Shifts cut k like windows, and need fewer messages. */
    const int pieces = plan.cuts.windows[SUMMED];
    plan.shifts = (int)larger(smaller(pieces, plan.shifts), 1);
    while (most_shifts(&layers) % plan.shifts != 0) {
        plan.shifts++;
    }
    cut(&plan.cuts, SUMMED, k, divide_up(pieces, plan.shifts));
    plan.has_third_slot = starts_at_home(&model, plan.shifts) && plan_steps(&plan) > SLOTS;
    return plan;
}

/* Where no cuts would be enough, the fixed buffers give way first. */
bool plan_refine(const Census *census, MemoryUse use, int64_t total, int64_t excess,
                 SparsePlan *plan) {
    const int64_t limit = machine_buffer_limit(&census->machine);
    WindowModel model = model_of(census, &plan->layers);
    model.use = use;
    model.cuts = plan->cuts;
    model.shifts = plan->shifts;
    model.home_shifts *= plan->has_third_slot;
    model.use.fixed += (double)total - memory_of(&model, &plan->cuts);
    const double aim = limit < LEAST_ESTIMATED_LIMIT
                           ? 0.5 * (double)total
                           : (double)limit * pow(LOWER_AIM, ++plan->refinements);
    const Cuts cuts = best_cuts(&model, plan->cuts, fmin(aim, (double)(total - excess)));
    const double memory = memory_of(&model, &cuts);
    const bool helps = memory <= (double)total - 1;
    const FixedBuffers smallest = buffers_within(census, &plan->layers, 0);
    if ((!helps || memory > (double)limit) &&
        (plan->buffers.batch > smallest.batch || plan->buffers.region_edge > 0 ||
         plan->shifts < most_shifts(&plan->layers))) {
        *plan =
            (SparsePlan){plan->layers, most_shifts(&plan->layers), plan->cuts, smallest, 0, false};
        return true;
    }
    plan->cuts = cuts;
    return helps;
}

/* A limit that gets an estimate goes through other plans, so it is given a margin. */
int64_t plan_enough_memory(int64_t least, int64_t table_bytes) {
    return least < LEAST_ESTIMATED_LIMIT ? least : least + (least - table_bytes) / 2;
}
