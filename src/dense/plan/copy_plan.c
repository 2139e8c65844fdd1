#include "dense/plan/copy_plan.h"

#include "base/element.h"
#include "dense/plan/tuning.h"

static int64_t buffer_bytes(const Redistribution *redistribution, Side side, weft_type type) {
    return round_up(saturating_product(redistribution_most_elements(redistribution, side),
                                       elements[type].bytes),
                    CACHE_LINE);
}

MessageBuffers buffers_for(const Redistribution *redistribution, weft_type type, int64_t rounds,
                           bool is_local, int64_t staged_bytes) {
    return (MessageBuffers){
        .send_bytes = round_up(staged_bytes, CACHE_LINE) +
                      (is_local ? 0 : buffer_bytes(redistribution, SOURCE, type)),
        .receive_bytes = is_local ? 0 : buffer_bytes(redistribution, TARGET, type),
        .slots = (int)smaller(rounds, SLOTS)};
}

int64_t buffers_deepen(MessageBuffers *buffers, int64_t rounds, const Machine *machine) {
    if (rounds < MOST_SLOTS || buffers_are_local(buffers) || machine_is_one_node(machine)) {
        return 0;
    }
    buffers->slots = MOST_SLOTS;
    return buffers->send_bytes + buffers->receive_bytes;
}

static bool has_one_owner(const Dimension *dimension) {
    return dimension->axis.first >= dimension->axis.extent;
}

/* Whether the ranks that hold some of C also hold all of this dimension of an input. */
static bool is_whole_where_needed(const Dimension *dimension, const Distribution *c) {
    if (dimension->axis.parts == 1) {
        return true;
    }
    const Dimension *beside = &c->dimensions[c->dimensions[COLUMNS].mapping == dimension->mapping];
    return has_one_owner(dimension) && has_one_owner(beside) &&
           beside->mapping == dimension->mapping && dimension->axis.source == beside->axis.source;
}

bool input_lies_right(const Distribution *input, const Dimension *const follows[2],
                      const Distribution *c) {
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *held = &input->dimensions[d];
        const Dimension *needed = follows[d];
        const bool is_distributed_alike =
            needed && held->mapping == needed->mapping && axis_equal(&held->axis, &needed->axis);
        const bool needs_whole = !needed || has_one_owner(needed);
        if (!is_distributed_alike && !(needs_whole && is_whole_where_needed(held, c))) {
            return false;
        }
    }
    return input->grid->signature == c->grid->signature;
}

Redistribution copy_redistribution(const CopyProblem *problem, const CopyPlan *plan) {
    return (Redistribution){
        .sides = {problem->source,
                  problem->transpose ? distribution_transposed(&problem->target) : problem->target},
        .cut = {plan->cut[ROWS], plan->cut[COLUMNS]},
        .tile = {plan->tile[ROWS], plan->tile[COLUMNS]},
        .sums = problem->sums,
        .spread = plan->spread,
        .band = problem->band,
    };
}

Round copy_round(const CopyPlan *plan, int64_t number) {
    return (Round){.windows = {number % plan->windows[ROWS], number / plan->windows[ROWS]}};
}

/* A window of the side with the longer cycle meets all parts of the other evenly. The other way
 * round, one rank with a huge block would serve everyone while the rest wait their turn. */
static Side side_to_cut(const Axis axes[2]) {
    if (axes[SOURCE].parts == 1 || axes[TARGET].parts == 1) {
        return axes[SOURCE].parts == 1 ? TARGET : SOURCE;
    }
    return axis_cycle(&axes[SOURCE]) > axis_cycle(&axes[TARGET]) ? SOURCE : TARGET;
}

/* Roughly what a rank sends to one partner in a round, along one dimension. */
static int64_t message_extent(const Redistribution *redistribution, int d) {
    Axis axes[2];
    redistribution_axes(redistribution, d, axes);
    const Side cut = redistribution->cut[d];
    return axis_refines(&axes[cut], &axes[!cut])
               ? redistribution->tile[d]
               : divide_up(redistribution->tile[d], axes[!cut].parts);
}

/* Columns stay whole as long as they can, since long runs are the fastest. A transpose has runs in
 * both directions, and so wants squares. -1 if neither dimension can shrink. */
static int dimension_to_halve(const Redistribution *redistribution, bool transpose) {
    const bool rows_can = tile_halved(redistribution->tile[ROWS]) < redistribution->tile[ROWS];
    const bool columns_can =
        tile_halved(redistribution->tile[COLUMNS]) < redistribution->tile[COLUMNS];
    if (!rows_can || !columns_can) {
        return rows_can ? ROWS : columns_can ? COLUMNS : -1;
    }
    return transpose &&
                   message_extent(redistribution, ROWS) > message_extent(redistribution, COLUMNS)
               ? ROWS
               : COLUMNS;
}

/* A window of columns should meet all parts of the other side evenly. If not, the ranks take turns
 * to send, and a link carries data in one direction at a time: from blocks of 32 to 128, that takes
 * 1.6 times as long. */
static void halve_tile(const CopyProblem *problem, const Machine *machine, int d, CopyPlan *plan) {
    const Redistribution redistribution = copy_redistribution(problem, plan);
    Axis axes[2];
    redistribution_axes(&redistribution, COLUMNS, axes);
    const Axis *other = &axes[!plan->cut[COLUMNS]];
    int64_t *tile = plan->tile;
    if (d == COLUMNS && !machine_is_one_node(machine) && other->parts > 1 &&
        !axis_refines(&axes[plan->cut[COLUMNS]], other)) {
        const int64_t even = round_up(tile_halved(tile[COLUMNS]), axis_cycle(other));
        if (even < tile[COLUMNS]) {
            tile[COLUMNS] = even;
            return;
        }
        d = tile[ROWS] * elements[problem->type].bytes > LEAST_COLUMN_BYTES ? ROWS : COLUMNS;
    }
    tile[d] = tile_halved(tile[d]);
}

/* A message should be long enough to hide its cost and short enough for cache, and a round should
 * have that much for each thread. */
static bool is_short(const Redistribution *redistribution, weft_type type, bool merges,
                     const Hardware *hardware) {
    const int64_t bytes = elements[type].bytes;
    const int64_t most =
        smaller(hardware_cached_bytes(hardware), merges ? MERGED_MESSAGE_BYTES : INT64_MAX);
    const int64_t message = saturating_product(message_extent(redistribution, ROWS) * bytes,
                                               message_extent(redistribution, COLUMNS));
    const int64_t round =
        saturating_product(redistribution->tile[ROWS] * bytes, redistribution->tile[COLUMNS]);
    return message <= most || round / hardware->threads <= most;
}

/* Merging costs a copy of the rank's own message. It pays where short blocks from several senders
 * alternate in the columns of a target that is not in cache. */
static bool is_worth_merging(const CopyProblem *problem, const Redistribution *redistribution,
                             const Hardware *hardware) {
    const int bytes = elements[problem->type].bytes;
    Axis axes[2];
    redistribution_axes(redistribution, COLUMNS, axes);
    return problem->transpose && !problem->band.is_partial && axes[SOURCE].parts > 1 &&
           !axis_refines(&axes[TARGET], &axes[SOURCE]) &&
           axes[SOURCE].block <= MERGED_RUN_BYTES / bytes &&
           distribution_copies(&problem->source) == 1 &&
           distribution_copies(&problem->target) == 1 &&
           distribution_largest_part(&problem->target) * bytes > (double)hardware->cache_bytes;
}

static Spread choose_spread(const CopyProblem *problem, const Machine *machine) {
    const int copies = distribution_copies(&problem->target);
    if (copies == 1 || problem->sums || machine_is_one_node(machine) ||
        distribution_copies(&problem->source) > 1) {
        return TO_EACH_RANK;
    }
    const double nodes = fmax((double)copies / machine->node_ranks, 1);
    const double crowding = copies * distribution_largest_part(&problem->source) /
                            distribution_largest_part(&problem->target);
    return spread_choose(nodes, crowding, machine->node_ranks > 1);
}

static bool lies_right(const CopyProblem *problem) {
    const Dimension *dimensions = problem->target.dimensions;
    const Dimension *follows[2] = {&dimensions[problem->transpose],
                                   &dimensions[!problem->transpose]};
    return !problem->sums && input_lies_right(&problem->source, follows, &problem->target);
}

bool copy_is_local(const CopyProblem *problem) {
    const Distribution target =
        problem->transpose ? distribution_transposed(&problem->target) : problem->target;
    return lies_right(problem) || (distribution_covers(&problem->source, &target) &&
                                   (!problem->sums || distribution_copies(&problem->source) == 1));
}

weft_status copy_plan(const CopyProblem *problem, const Machine *machine, CopyPlan *plan) {
    *plan =
        (CopyPlan){.spread = choose_spread(problem, machine), .lies_right = lies_right(problem)};
    Redistribution redistribution = copy_redistribution(problem, plan);
    int64_t extents[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        Axis axes[2];
        redistribution_axes(&redistribution, d, axes);
        plan->cut[d] = problem->sums ? SOURCE : side_to_cut(axes);
        plan->tile[d] = extents[d] = axis_largest_count(&axes[plan->cut[d]]);
    }
    const bool is_local = plan->lies_right || copy_is_local(problem);
    plan->may_merge = !is_local && !problem->is_panel &&
                      is_worth_merging(problem, &redistribution, &machine->hardware);
    for (;;) {
        redistribution = copy_redistribution(problem, plan);
        plan->windows[ROWS] = divide_up(extents[ROWS], plan->tile[ROWS]);
        plan->windows[COLUMNS] = divide_up(extents[COLUMNS], plan->tile[COLUMNS]);
        plan->buffers = buffers_for(&redistribution, problem->type, copy_rounds(plan), is_local, 0);
        const int64_t resident =
            buffers_bytes(&plan->buffers) + buffers_visited_bytes(&plan->buffers, machine);
        const bool fits = resident <= machine_buffer_limit(machine);
        const int d = dimension_to_halve(&redistribution, problem->transpose);
        if (fits &&
            (is_local || problem->is_panel ||
             is_short(&redistribution, problem->type, plan->may_merge, &machine->hardware) ||
             d < 0)) {
            MessageBuffers deeper = plan->buffers;
            if (resident + buffers_deepen(&deeper, copy_rounds(plan), machine) <=
                machine_buffer_limit(machine)) {
                plan->buffers = deeper;
            }
            return WEFT_OK;
        }
        if (d < 0) {
            return machine_refuse(machine, resident);
        }
        halve_tile(problem, machine, d, plan);
    }
}
