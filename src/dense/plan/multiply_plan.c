#include "dense/plan/multiply_plan.h"

#include "base/element.h"
#include "base/status.h"
#include "dense/plan/candidates.h"
#include "dense/plan/tuning.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const MultiplyProblem *problem;
    const Machine *machine;
    Method method;
    MultiplyPlan *best;
    int64_t least_bytes; /* of any plan, for when none fits */
} PlanSearch;

/* What a halving costs; lower is better. Over the limit that is time per byte saved, and one that
 * saves nothing yet comes last, the largest tile first. */
static double halving_price(const MultiplyPlan *from, const MultiplyPlan *to, Index index,
                            bool fits) {
    const double seconds = to->seconds - from->seconds;
    const int64_t saved = from->resident_bytes - to->resident_bytes;
    if (fits || seconds < 0) {
        return seconds;
    }
    return saved > 0 ? seconds / (double)saved : 1e100 / (double)from->schedule.tile[index];
}

/* Halves tiles, the cheapest first, for as long as that is needed or pays. */
static void choose_tiles(const MultiplyProblem *problem, const Machine *machine,
                         MultiplyPlan *plan) {
    multiply_cost(problem, machine, plan);
    for (;;) {
        const bool fits = plan->resident_bytes <= machine_buffer_limit(machine);
        /* A workspace that stays in cache gains nothing from smaller tiles. */
        if (fits && plan->workspace_bytes <= hardware_cached_bytes(&machine->hardware)) {
            return;
        }
        const MultiplyPlan current = *plan;
        double best_price = fits ? 0 : INFINITY;
        bool halved = false;
        for (Index index = M; index < DIMENSIONS; index++) {
            MultiplyPlan trial = current;
            trial.schedule.tile[index] = tile_halved(current.schedule.tile[index]);
            if (trial.schedule.tile[index] < current.schedule.tile[index]) {
                multiply_cost(problem, machine, &trial);
                const double price = halving_price(&current, &trial, index, fits);
                if (price < best_price) {
                    best_price = price;
                    *plan = trial;
                    halved = true;
                }
            }
        }
        if (!halved) {
            return;
        }
    }
}

static int64_t tile_doubled(int64_t whole, int64_t tile) {
    while (tile_halved(whole) > tile) {
        whole = tile_halved(whole);
    }
    return whole;
}

/* A halving that memory demanded may have become needless by a later one, or may be better made
 * along another dimension. */
static void revise_tiles(const MultiplyProblem *problem, const Machine *machine,
                         const Schedule *whole, MultiplyPlan *plan) {
    for (double before = INFINITY; plan->seconds < before;) {
        before = plan->seconds;
        for (int pair = 0; pair < DIMENSIONS * DIMENSIONS; pair++) {
            const int grows = pair / DIMENSIONS;
            const int shrinks = pair % DIMENSIONS;
            MultiplyPlan trial = *plan;
            int64_t *tile = trial.schedule.tile;
            if (tile[grows] == whole->tile[grows]) {
                continue;
            }
            tile[shrinks] = grows == shrinks ? tile[shrinks] : tile_halved(tile[shrinks]);
            tile[grows] = tile_doubled(whole->tile[grows], tile[grows]);
            multiply_cost(problem, machine, &trial);
            if (trial.resident_bytes <= machine_buffer_limit(machine) &&
                trial.seconds < plan->seconds) {
                *plan = trial;
            }
        }
    }
}

static bool is_settled(const PlanSearch *search) {
    const bool is_costly = search->method.is_one_of_many || search->problem->bands[C].is_partial;
    return search->best->seconds <
           (is_costly ? SECONDS_NOT_WORTH_COSTLY_PLANNING : SECONDS_NOT_WORTH_PLANNING);
}

/* A tie goes to the plan that was weighed first. */
static void weigh_tiled(PlanSearch *search, const Schedule *schedule, weft_algorithm algorithm) {
    MultiplyPlan trial = {.schedule = *schedule, .algorithm = algorithm};
    choose_tiles(search->problem, search->machine, &trial);
    if (trial.seconds > SECONDS_WORTH_REVISING && trial.seconds < 2 * search->best->seconds) {
        revise_tiles(search->problem, search->machine, schedule, &trial);
    }
    search->least_bytes = smaller(search->least_bytes, trial.resident_bytes);
    if (trial.resident_bytes <= machine_buffer_limit(search->machine) &&
        trial.seconds < search->best->seconds) {
        *search->best = trial;
    }
}

static void weigh(PlanSearch *search, const Schedule *single, weft_algorithm algorithm) {
    const Machine *machine = search->machine;
    const bool has_nodes = machine->node_ranks > 1 && !machine_is_one_node(machine);
    Schedule choices[MOST_CLASS_CHOICES];
    const int count = candidate_classes(search->problem, single, choices);
    for (Schedule *choice = choices; choice < choices + count && !is_settled(search); choice++) {
        weigh_tiled(search, choice, algorithm);
        if (has_nodes && choice->classes > 1 && choice->stationary == C) {
            choice->phase_ranks = machine->node_ranks;
            weigh_tiled(search, choice, algorithm);
        }
    }
}

static int64_t whole_bytes(const MultiplyProblem *problem, Operand operand) {
    const Dimension *dimensions = problem->operands[operand].dimensions;
    return saturating_product(dimensions[ROWS].axis.extent * elements[problem->type].bytes,
                              dimensions[COLUMNS].axis.extent);
}

/* False if no algorithm that leaves an operand in place is allowed. */
static bool weigh_in_place(PlanSearch *search) {
    /* A short call weighs only the first: C, which needs no sums, or a far larger input. */
    const Operand input =
        whole_bytes(search->problem, A) >= whole_bytes(search->problem, B) ? A : B;
    const bool is_c_first =
        whole_bytes(search->problem, input) / 2 <= whole_bytes(search->problem, C);
    const Operand candidates[] = {is_c_first ? C : input, is_c_first ? A : C,
                                  is_c_first || input == A ? B : A};
    const Method *method = &search->method;
    bool any = false;
    for (int i = 0; i < OPERANDS && !is_settled(search); i++) {
        const weft_algorithm algorithm =
            (weft_algorithm)(WEFT_ALGORITHM_STATIONARY_A + candidates[i]);
        const Schedule schedule = candidate_in_place(search->problem, candidates[i]);
        if ((method->algorithm == WEFT_ALGORITHM_AUTO || method->algorithm == algorithm) &&
            (method->layers == 0 || method->layers == schedule_split(&schedule, K))) {
            if (!any || multiply_lower_bound(search->problem, search->machine, &schedule) <
                            search->best->seconds) {
                weigh(search, &schedule, algorithm);
            }
            any = true;
        }
    }
    return any;
}

typedef struct {
    Split split;
    int rows, layers; /* pm and pk */
    double least_seconds;
} RankedSplit;

/* The most promising splits, one for each pm x pn x pk. Their lower bounds take memory as free, so
 * the lowest need not win. */
typedef struct {
    RankedSplit entries[SHORTLIST_LENGTH];
    int count;
} Shortlist;

static void shortlist_add(Shortlist *list, const RankedSplit *entry) {
    RankedSplit *worst = list->entries;
    for (RankedSplit *known = list->entries; known < list->entries + list->count; known++) {
        if (known->rows == entry->rows && known->layers == entry->layers) {
            *known = entry->least_seconds < known->least_seconds ? *entry : *known;
            return;
        }
        worst = known->least_seconds > worst->least_seconds ? known : worst;
    }
    if (list->count < SHORTLIST_LENGTH) {
        list->entries[list->count++] = *entry;
    } else if (entry->least_seconds < worst->least_seconds) {
        *worst = *entry;
    }
}

static int compare_entries(const void *a, const void *b) {
    const RankedSplit *first = a;
    const RankedSplit *second = b;
    if (first->least_seconds == second->least_seconds) {
        return first->layers != second->layers ? first->layers - second->layers
                                               : first->rows - second->rows;
    }
    return first->least_seconds < second->least_seconds ? -1 : 1;
}

/* A program such as LU has a new shape in every call, and must not spend its time planning. */
static bool is_worth_rearranging(const PlanSearch *search) {
    const Grid *grid = search->problem->operands[candidate_host(search->problem)].grid;
    double seconds = 0;
    for (Split split = {0}; seconds < search->best->seconds && split_next(grid, &split);) {
        seconds += SECONDS_WORTH_A_SPLIT;
    }
    return seconds < search->best->seconds;
}

static void weigh_rearranged(PlanSearch *search) {
    const MultiplyProblem *problem = search->problem;
    const weft_algorithm forced = search->method.algorithm;
    const bool is_free = forced == WEFT_ALGORITHM_AUTO || forced == WEFT_ALGORITHM_LAYERED;
    const Operand stationary = is_free ? C : (Operand)(forced - WEFT_ALGORITHM_STATIONARY_A);
    Shortlist list;
    list.count = 0;
    RankedSplit entry = {0};
    while (split_next(problem->operands[candidate_host(problem)].grid, &entry.split)) {
        entry.rows = entry.split.radices[M][ROWS] * entry.split.radices[M][COLUMNS];
        entry.layers = entry.split.radices[K][ROWS] * entry.split.radices[K][COLUMNS];
        if (search->method.layers == 0 || search->method.layers == entry.layers) {
            const Schedule schedule = candidate_rearranged(problem, stationary, &entry.split);
            entry.least_seconds = multiply_lower_bound(problem, search->machine, &schedule);
            shortlist_add(&list, &entry);
        }
    }
    qsort(list.entries, (size_t)list.count, sizeof(RankedSplit), compare_entries);
    for (const RankedSplit *next = list.entries; next < list.entries + list.count; next++) {
        if (next->least_seconds + SECONDS_WORTH_TILING < search->best->seconds) {
            const Schedule schedule = candidate_rearranged(problem, stationary, &next->split);
            weigh(search, &schedule, is_free ? WEFT_ALGORITHM_LAYERED : forced);
        }
    }
}

static void add_slots(const MultiplyProblem *problem, const Machine *machine, MultiplyPlan *plan) {
    MultiplyPlan deeper = *plan;
    for (int stream = 0; stream < OPERAND_STREAMS; stream++) {
        const int64_t bytes =
            buffers_deepen(&deeper.buffers[stream],
                           schedule_rounds(&plan->schedule, stream_operand(stream)), machine);
        deeper.workspace_bytes += bytes;
        deeper.resident_bytes += bytes;
    }
    /* An input and its mirror are requested together. If only one travels, the other has no bytes.
     */
    for (Operand input = A; input <= B; input++) {
        int *slots[2] = {&deeper.buffers[input].slots, &deeper.buffers[MIRRORS + input].slots};
        if (problem->has_mirror[input]) {
            *slots[0] = *slots[1] = (int)larger(*slots[0], *slots[1]);
        }
    }
    if (deeper.resident_bytes <= machine_buffer_limit(machine)) {
        *plan = deeper;
    }
}

weft_status multiply_plan(const MultiplyProblem *problem, const Machine *machine, Method method,
                          MultiplyPlan *plan) {
    PlanSearch search = {problem, machine, method, plan, INT64_MAX};
    plan->seconds = INFINITY;
    if (!weigh_in_place(&search)) {
        TRY(machine_check_layers(method.layers,
                                 grid_size(problem->operands[candidate_host(problem)].grid)));
        weigh_rearranged(&search);
    } else if (method.algorithm == WEFT_ALGORITHM_AUTO && !is_settled(&search) &&
               is_worth_rearranging(&search)) {
        weigh_rearranged(&search);
    }
    if (isinf(plan->seconds)) {
        return machine_refuse(machine, search.least_bytes);
    }
    add_slots(problem, machine, plan);
    return WEFT_OK;
}

/* ---- Small calls ---- */

static bool stays(const MultiplyProblem *problem, Operand input) {
    const Distribution *c = &problem->operands[C];
    const int shared = input == A ? ROWS : COLUMNS;
    const Dimension *follows[2] = {NULL, NULL};
    follows[problem->transposed[input] ? !shared : shared] = &c->dimensions[shared];
    return input_lies_right(&problem->operands[input], follows, c);
}

/* If more would travel than C has, an input had better stay, unless the messages are short. */
static bool is_small(const MultiplyProblem *problem, const bool travels[2]) {
    const int64_t bytes[OPERANDS] = {whole_bytes(problem, A), whole_bytes(problem, B),
                                     whole_bytes(problem, C)};
    return larger(larger(bytes[A], bytes[B]), bytes[C]) <= SMALL_BYTES &&
           travels[A] * bytes[A] + travels[B] * bytes[B] <= larger(bytes[C], 4L * EAGER_BYTES);
}

static void make_room(const MultiplyProblem *problem, const Machine *machine, Operand input,
                      MultiplyPlan *plan) {
    const Redistribution redistribution = schedule_redistribution(problem, &plan->schedule, input);
    const int64_t area = redistribution.tile[ROWS] * redistribution.tile[COLUMNS];
    plan->buffers[input] = buffers_for(&redistribution, problem->type, 1, false, 0);
    plan->panel_bytes[input] = round_up(area * elements[problem->type].bytes, CACHE_LINE);
    const int64_t bytes = buffers_bytes(&plan->buffers[input]) + plan->panel_bytes[input];
    plan->workspace_bytes += bytes;
    plan->resident_bytes += bytes + buffers_visited_bytes(&plan->buffers[input], machine);
}

bool small_plan(const MultiplyProblem *problem, const Machine *machine, MultiplyPlan *plan) {
    const Band *bands = problem->bands;
    if (bands[A].is_partial || bands[B].is_partial || bands[C].is_partial) {
        return false;
    }
    const bool travels[2] = {!stays(problem, A), !stays(problem, B)};
    if (!is_small(problem, travels) || machine->uses_device ||
        distribution_copies(&problem->operands[C]) > 1) {
        return false;
    }
    plan->schedule = candidate_in_place(problem, C);
    for (Operand operand = A; operand < OPERANDS; operand++) {
        plan->schedule.visits[operand] = 1;
        plan->buffers[operand] = (MessageBuffers){0};
    }
    plan->is_small = true;
    plan->algorithm = WEFT_ALGORITHM_STATIONARY_C;
    plan->workspace_bytes = plan->resident_bytes = 0;
    for (Operand input = A; input <= B; input++) {
        plan->panel_bytes[input] = 0;
        if (travels[input]) {
            make_room(problem, machine, input, plan);
        }
    }
    return plan->resident_bytes <= machine_buffer_limit(machine);
}
