/* What a schedule needs in memory, and an estimate of its time on the busiest rank.
 * docs/architecture.md states the model in words. */
#include "base/element.h"
#include "dense/plan/multiply_plan.h"
#include "dense/plan/staircase.h"
#include "dense/plan/tuning.h"

#include <math.h>

/* Of the ranks that need a panel in the same round. */
typedef struct {
    double ranks;
    double neighbours; /* on one node; 1 if they cannot relay */
    bool can_relay;
} Sharing;

/* Over how many rows or columns of a grid a node reaches. It is a part of one grid row, or several
 * whole ones; or of columns. */
static int node_span(const Machine *machine, const Grid *grid, int direction) {
    const int fast = grid->column_major ? ROWS : COLUMNS;
    return direction == fast ? (int)smaller(machine->node_ranks, grid->shape[fast])
                             : (int)larger(machine->node_ranks / grid->shape[fast], 1);
}

/* How many values a digit takes among `span` neighbours. */
static double values_within(int span, Digit digit) {
    return fmin(fmax((double)span / digit.stride, 1), digit.radix);
}

/* The ranks that need a panel at some time differ in the coordinate that the operand lacks. */
static double users_on_a_node(const Distribution *panels, int lacking, const Machine *machine) {
    double users = 1;
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Digit digit = panels->arrangement
                                ? panels->arrangement->coordinates[lacking].digits[d]
                                : (Digit){1, d == lacking ? panels->grid->shape[d] : 1};
        users *= values_within(node_span(machine, panels->grid, d), digit);
    }
    return users;
}

static Sharing sharing_find(const Redistribution *redistribution, const Machine *machine) {
    const Distribution *panels = &redistribution->sides[TARGET];
    const double ranks = redistribution->sums
                             ? 1
                             : redistribution_crowd(redistribution, ROWS).ranks_each *
                                   redistribution_crowd(redistribution, COLUMNS).ranks_each;
    if ((ranks == 1 && panels->phase_ranks == 0) || machine_is_one_node(machine) ||
        distribution_copies(&redistribution->sides[SOURCE]) > 1) {
        return (Sharing){ranks, 1, false};
    }
    const int lacking = redistribution->mask.mapping;
    const double users = users_on_a_node(panels, lacking, machine);
    return panels->phase_ranks > 0
               ? (Sharing){fmax(ranks, users), users, true}
               : (Sharing){ranks, fmax(users * ranks / distribution_side(panels, lacking), 1),
                           true};
}

/* What a rank's link carries, on average over its node. `busiest` is what one rank would send
 * without relays, and `missing` what one receives. */
static double sharing_carry(const Sharing *sharing, const Machine *machine, double busiest,
                            double missing, double rounds, Spread *spread) {
    const double nodes = sharing->ranks / sharing->neighbours;
    const double crowding = missing > 0 ? busiest / missing : 0;
    *spread =
        sharing->can_relay ? spread_choose(nodes, crowding, machine->node_ranks > 1) : TO_EACH_RANK;
    /* A head sends twice what it gets, and the rounds pass through the tree's levels together. */
    const double times = 2 + (log2(nodes) - 2) / fmin(rounds, MOST_SLOTS);
    return (*spread == ALONG_A_TREE ? fmax(busiest / nodes, missing * times) : busiest) /
           sharing->neighbours;
}

/* How an operand's layout fits the panels that a schedule wants of it. */
typedef struct {
    bool is_local;      /* no rank needs anything from another */
    bool has_one_owner; /* each panel */
    bool is_whole;      /* and it is used as the message that it arrives in */
    bool is_unbroken;   /* and it has no gaps in the owner's memory */
    double own_share;   /* of a rank's panels, the part that it holds itself */
    double node_share;  /* and the part that its node holds */
    double run_length;  /* of a copy down a column */
    Sharing sharing;
} Fit;

/* Of the owners that a panel has along a stored dimension, the share among `span` neighbours. */
static double share_within(int span, const Axis *held, Digit alignment) {
    return fmin(span / values_within(span, alignment) * alignment.radix / held->parts, 1);
}

/* How many consecutive indices have the same part in two axes. */
static double run_length(const Axis *first, const Axis *second) {
    return fmin(first->parts > 1 ? (double)first->block : INFINITY,
                second->parts > 1 ? (double)second->block : INFINITY);
}

static Fit find_fit(const Redistribution *redistribution, bool has_mirror, const Machine *machine) {
    const Distribution *panels = &redistribution->sides[redistribution->masked];
    const Distribution *stored = &redistribution->sides[!redistribution->masked];
    Fit fit = {.is_local = distribution_covers(stored, panels) &&
                           (!redistribution->sums || distribution_copies(stored) == 1),
               .is_whole = true,
               .is_unbroken = true,
               .own_share = 1,
               .node_share = 1,
               .run_length = INFINITY,
               .sharing = sharing_find(redistribution, machine)};
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Axis *held = &stored->dimensions[d].axis;
        const Axis *needed = &panels->dimensions[d].axis;
        const bool refines = axis_refines(needed, held);
        const bool one_block_each =
            needed->parts == 1 ||
            needed->first + axis_cycle(needed) - needed->block >= needed->extent;
        const bool unbroken = axis_equal(held, needed) || (refines && one_block_each);
        fit.is_whole = fit.is_whole && refines;
        fit.is_unbroken = fit.is_unbroken && unbroken;
        const Digit alignment = distribution_alignment(stored, panels, d);
        fit.own_share *= share_within(1, held, alignment);
        fit.node_share *= share_within(node_span(machine, stored->grid, d), held, alignment);
        if (d == ROWS && !unbroken) {
            fit.run_length = run_length(held, needed);
        }
    }
    fit.has_one_owner = fit.is_whole;
    /* A band is put together in a panel if it travels, is mirrored or goes to a device. */
    const bool needs_panel = !redistribution->sums && (!fit.is_local || has_mirror);
    if (redistribution->band.is_partial && (needs_panel || machine->uses_device)) {
        fit.is_whole = fit.is_unbroken = false;
    }
    return fit;
}

static double largest_share(const Schedule *schedule, Index index) {
    const Axis shares = schedule_shares(schedule, index);
    return (double)axis_largest_count(&shares);
}

static double moved_share(const Redistribution *redistribution) {
    return redistribution->band.is_partial ? 0.5 : 1;
}

/* Of the busiest rank's products, the share that counts. A triangle has half, but it is distributed
 * the less evenly the fewer blocks a rank has. */
static double counted_share(const MultiplyProblem *problem, const Schedule *schedule) {
    double share = 1;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        double lead = 0;
        for (int d = ROWS; d <= COLUMNS && problem_is_triangular(problem, operand); d++) {
            const Axis axis = schedule_shares(schedule, operand_index(problem, operand, d));
            lead +=
                (double)(larger(axis.first, axis.block) * (axis.parts - 1)) / (double)axis.extent;
        }
        share *= problem_is_triangular(problem, operand) ? fmin((1 + lead) / 2, 1) : 1;
    }
    return share;
}

/* What the busiest rank moves of an operand, in elements, if each tile is fetched once. */
typedef struct {
    double own, remote;
    double missing; /* what a rank needs from others, however few they are */
} Volume;

static Volume find_volume(const MultiplyProblem *problem, const Schedule *schedule, Operand operand,
                          const Redistribution *redistribution, const Fit *fit) {
    const Distribution *stored = &redistribution->sides[!redistribution->masked];
    const double needed = largest_share(schedule, operand_index(problem, operand, ROWS)) *
                          largest_share(schedule, operand_index(problem, operand, COLUMNS));
    /* With few or huge blocks, one owner serves more than any one rank needs. */
    const double served = distribution_largest_part(stored) *
                          axis_busy_parts(&redistribution->mask.axis) /
                          (operand == C ? 1 : distribution_copies(stored));
    const double own = needed * fit->own_share;
    return (Volume){own, fit->is_local ? 0 : fmax(fmax(needed, served) - own, 0), needed - own};
}

/* Threads soon fill the memory bus, and so do the ranks of a node. */
static double copied_byte_seconds(const Machine *machine) {
    return fmax(SECONDS_PER_COPIED_BYTE / sqrt((double)machine->hardware.threads),
                machine->node_ranks * SECONDS_PER_NODE_COPIED_BYTE);
}

/* A rank has the share of its node's link that its cores pay for. */
static double network_seconds(const Fit *fit, const Machine *machine, double bytes) {
    const double far_share = fit->own_share < 1 ? (1 - fit->node_share) / (1 - fit->own_share) : 1;
    const double cores = machine->uses_device ? CORES_PER_LINK : (double)machine->hardware.threads;
    const double per_byte =
        fmax(CORES_PER_LINK / cores, machine->node_ranks) * SECONDS_PER_LINK_BYTE;
    return machine_is_one_node(machine) ? 0 : bytes * far_share * per_byte;
}

/* The processor and the network work side by side. */
typedef struct {
    double working, sending;
    double unhidden;   /* of the sending, what no arithmetic runs beside */
    double uneven;     /* and what keeps its pace while a triangle's steps shrink to nothing */
    double last_round; /* the sending of one round of each operand, or of a class if it idles */
} Times;

/* On a network that takes `factor` times as long. If it is the slower of the two, the last round's
 * arithmetic follows it. For uneven steps, max(2 w x, s) has the mean w + s^2 / 4w on 0 < x < 1. */
static double overlapped_seconds(const Times *times, double factor) {
    const double working = times->working;
    const double uneven = fmin(factor * times->uneven, 2 * working);
    return HIDDEN_SHARE * factor * times->sending +
           fmax(working + factor * times->unhidden + uneven * uneven / (4 * working),
                factor * times->sending + working * times->last_round / times->sending);
}

/* A plan should lose little on either kind of network, so their times count by their ratios. */
static double times_total(const Times *times) {
    return times->sending == 0
               ? times->working
               : sqrt(overlapped_seconds(times, 1) * overlapped_seconds(times, FAST_NETWORK_SHARE));
}

/* What one round asks of the ranks that store the operand. */
typedef struct {
    double owners;  /* of one panel */
    double busiest; /* the elements that one of them trades */
} Demand;

/* A narrow window lies in few blocks, whose owners then serve everyone while the others idle. */
static Demand find_demand(const Redistribution *redistribution) {
    const Distribution *stored = &redistribution->sides[!redistribution->masked];
    const double takers =
        (double)axis_busy_parts(&redistribution->mask.axis) / redistribution->mask.axis.parts;
    Demand demand = {1, takers / (redistribution->sums ? 1 : distribution_copies(stored))};
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Axis *held = &stored->dimensions[d].axis;
        const Axis *needed = &redistribution->sides[redistribution->masked].dimensions[d].axis;
        const int64_t largest = axis_largest_count(needed);
        const double tile = (double)largest / (double)divide_up(largest, redistribution->tile[d]);
        const double piece = fmin(run_length(held, needed), tile);
        const double shared_cycle =
            (double)least_common_multiple(axis_cycle(held), axis_cycle(needed));
        const double owners =
            axis_refines(needed, held)
                ? 1
                : fmin(fmin(tile, shared_cycle / needed->parts) / piece, axis_busy_parts(held));
        const Crowd crowd = redistribution_crowd(redistribution, d);
        demand.owners *= owners;
        demand.busiest *=
            crowd.ranks_each * tile *
            fmax(fmin(crowd.parts, axis_busy_parts(needed)) / axis_busy_parts(held), 1 / owners);
    }
    return demand;
}

static double copy_seconds(const Redistribution *redistribution, const Machine *machine,
                           const Fit *fit, Volume volume, int element_bytes) {
    /* What several ranks need in the same round is packed once. */
    const double packed = fmin(volume.remote, (volume.remote + volume.own) / fit->sharing.ranks);
    const double placed = (fit->is_whole ? 0 : volume.remote) + (fit->is_unbroken ? 0 : volume.own);
    /* A sum is also cleared before BLAS fills it, and is always added where it arrives. */
    const double summed = redistribution->sums && !fit->is_local
                              ? (volume.remote + volume.own) * (fit->is_whole ? 1 : 0.5)
                              : 0;
    return (packed + placed + summed) * (element_bytes + RUN_OVERHEAD_BYTES / fit->run_length) *
           copied_byte_seconds(machine);
}

/* Whether the first step needs nothing of an input from others, or the last has no sums for them.
 * One rank stands for all: the grid's last, since the first is often alone in that. */
static bool is_own_at_the_end(const MultiplyProblem *problem, const Schedule *schedule,
                              Operand operand, const Redistribution *redistribution) {
    const Grid *grid = problem->operands[schedule->host].grid;
    const int rank = grid_rank(grid, (int[]){grid->shape[ROWS] - 1, grid->shape[COLUMNS] - 1});
    const MultiplyStep step =
        schedule_step(schedule, operand == C ? schedule_steps(schedule) - 1 : 0);
    Round round = schedule_round(problem, schedule, operand, &step);
    round.windows[ROWS] = round.windows[COLUMNS] = 0;
    return redistribution_own_message(redistribution, &round, rank, &(Message){0});
}

static double window_count(const Schedule *schedule, Index index) {
    return (double)schedule->visits[index] / schedule_classes(schedule, index);
}

/* The link drains at an end of the call, and in each run of steps that lie outside a triangle. A
 * rank's own class hides that round only if it takes as long, and a relayed one has two hops. */
static void add_sending(const MultiplyProblem *problem, const Schedule *schedule, Operand operand,
                        const Redistribution *redistribution, const Fit *fit, double seconds,
                        Times *times) {
    const double rounds = (double)schedule_rounds(schedule, operand);
    const bool is_own =
        fit->has_one_owner && is_own_at_the_end(problem, schedule, operand, redistribution);
    double drains = is_own ? 0.5 : 2;
    /* A rank may stay with its own class for all tiles of k, and the link then idles that long. */
    const bool idles = fit->has_one_owner && operand != C && schedule->classes > 1 &&
                       schedule->stationary != C && schedule->visits[K] > 1;
    bool is_uneven = idles;
    for (Operand triangle = A; triangle < OPERANDS; triangle++) {
        double fewest = INFINITY;
        for (int d = ROWS; d <= COLUMNS && problem_is_triangular(problem, triangle); d++) {
            const Index index = operand_index(problem, triangle, d);
            fewest = fmin(fewest, window_count(schedule, index));
            is_uneven |= triangle != operand && index != operand_lacks(operand) &&
                         window_count(schedule, index) > 1;
        }
        drains += problem_is_triangular(problem, triangle) ? 2 * (fewest - 1) : 0;
    }
    times->sending += seconds;
    times->last_round += seconds / (idles ? schedule->classes : rounds);
    times->unhidden += seconds * drains / (rounds * moved_share(redistribution) + drains);
    times->uneven += is_uneven ? seconds : 0;
}

/* Adds the time that the busiest rank takes to bring an operand's panels, or to take C's away. It
 * also chooses how they spread. */
static void add_traffic(const MultiplyProblem *problem, const Machine *machine, Schedule *schedule,
                        Operand operand, const Redistribution *redistribution, const Fit *fit,
                        Times *times) {
    const int element_bytes = elements[problem->type].bytes;
    const Volume volume = find_volume(problem, schedule, operand, redistribution, fit);
    const double repeats = schedule_refetches(schedule, operand)
                               ? (double)schedule->visits[operand_lacks(operand)]
                               : 1;
    const double share = moved_share(redistribution);
    times->working +=
        share * repeats * copy_seconds(redistribution, machine, fit, volume, element_bytes);
    if (fit->is_local) {
        return;
    }
    const double rounds = (double)schedule_rounds(schedule, operand);
    const Demand demand = find_demand(redistribution);
    const double sent =
        fmax(repeats * volume.remote, rounds * demand.busiest - repeats * volume.own);
    const double carried = sharing_carry(&fit->sharing, machine, sent, repeats * volume.missing,
                                         rounds, &schedule->spreads[operand]);
    const double sending = network_seconds(fit, machine, share * carried * element_bytes);
    times->working += share * rounds * demand.owners * SECONDS_PER_MESSAGE;
    if (sending > 0) {
        add_sending(problem, schedule, operand, redistribution, fit, sending, times);
    }
}

static double blas_seconds(const MultiplyProblem *problem, const Machine *machine,
                           const Schedule *schedule, const int64_t visits[DIMENSIONS]) {
    const Element *element = &elements[problem->type];
    const Hardware *hardware = &machine->hardware;
    const double m = largest_share(schedule, M);
    const double n = largest_share(schedule, N);
    const double k = largest_share(schedule, K);
    const double real_bytes = element->is_complex ? element->bytes / 2.0 : element->bytes;
    const double packed = k * (m * (double)visits[N] + n * (double)visits[M]);
    const double passes =
        fmax((double)visits[K], k / (machine->uses_device ? DEVICE_DEPTH : BLAS_DEPTH));
    /* Each thread packs the operands of its own tile. */
    const double per_packed_byte = SECONDS_PER_COPIED_BYTE / sqrt((double)hardware->threads);
    const double per_updated_byte = machine->uses_device
                                        ? SECONDS_PER_DEVICE_UPDATED_BYTE
                                        : SECONDS_PER_UPDATED_BYTE / (double)hardware->threads;
    const double cores = machine->uses_device && hardware->device_units > 0
                             ? (double)hardware->device_units * CORES_PER_DEVICE_UNIT
                             : (double)hardware->threads;
    const double share = machine->uses_device ? 1 : counted_share(problem, schedule);
    const double diagonals = problem_is_triangular(problem, A) * (m + k) * (double)visits[N] +
                             problem_is_triangular(problem, B) * (k + n) * (double)visits[M] +
                             problem_is_triangular(problem, C) * (m + n) * (double)visits[K];
    return diagonals * SECONDS_PER_DIAGONAL_INDEX +
           share * m * n * k * element->flops * real_bytes * SECONDS_PER_FLOP_BYTE / cores +
           element->bytes * (packed * per_packed_byte + share * m * n * passes * per_updated_byte);
}

double multiply_lower_bound(const MultiplyProblem *problem, const Machine *machine,
                            const Schedule *schedule) {
    const Element *element = &elements[problem->type];
    Times times = {.working = blas_seconds(problem, machine, schedule, (int64_t[]){1, 1, 1})};
    for (Operand operand = A; operand < OPERANDS; operand++) {
        const Redistribution redistribution = schedule_redistribution(problem, schedule, operand);
        const Fit fit = find_fit(&redistribution, problem->has_mirror[operand], machine);
        const Volume volume = find_volume(problem, schedule, operand, &redistribution, &fit);
        const double carried = sharing_carry(&fit.sharing, machine, volume.remote, volume.missing,
                                             MOST_SLOTS, &(Spread){0});
        const double bytes = element->bytes * moved_share(&redistribution);
        times.working +=
            volume.remote / fit.sharing.neighbours * bytes * copied_byte_seconds(machine);
        times.sending += network_seconds(&fit, machine, carried * bytes);
    }
    return times_total(&times);
}

static void add_stream(const MultiplyProblem *problem, const Machine *machine, MultiplyPlan *plan,
                       int stream, Times *times) {
    const Operand operand = stream_operand(stream);
    Schedule *schedule = &plan->schedule;
    const int element_bytes = elements[problem->type].bytes;
    const Redistribution redistribution = schedule_redistribution(problem, schedule, operand);
    const Fit fit = find_fit(&redistribution, problem->has_mirror[operand], machine);
    const int64_t tile_bytes =
        fit.is_local && fit.is_unbroken
            ? 0
            : round_up(saturating_product(redistribution.tile[ROWS] * element_bytes,
                                          redistribution.tile[COLUMNS]),
                       CACHE_LINE);
    MessageBuffers *buffers = &plan->buffers[stream];
    *buffers = buffers_for(&redistribution, problem->type, schedule_rounds(schedule, operand),
                           fit.is_local, operand == C ? tile_bytes : 0);
    plan->workspace_bytes += buffers_bytes(buffers);
    if (stream < C) {
        plan->panel_bytes[operand] = fit.is_unbroken ? 0 : tile_bytes;
        plan->workspace_bytes += plan->panel_bytes[operand];
    }
    plan->resident_bytes += buffers_visited_bytes(buffers, machine);
    add_traffic(problem, machine, schedule, operand, &redistribution, &fit, times);
}

/* Ranks meet a class at different shifts, and none gets further ahead than its buffers reach. So if
 * a few classes hold nearly everything, as in a panel of one block, the ranks work in turns. The
 * buffers reach no other class while a rank stays with one for several tiles of k. */
static double waiting_factor(const Schedule *schedule) {
    const Index travelling = operand_lacks(schedule->stationary);
    const double fullest = (double)axis_largest_count(&schedule->dimensions[travelling].axis);
    const int reach = travelling != K && schedule->visits[K] > 1 ? 1 : SLOTS;
    return fmax(fullest * schedule->classes / reach / largest_share(schedule, travelling), 1);
}

int64_t multiply_split_side(const MultiplyPlan *plan, Index index) {
    return plan->uses_3m *
           smaller(plan->schedule.tile[index], index == K ? SPLIT_DEPTH : SPLIT_SIDE);
}

/* The 3M method saves a quarter of the arithmetic. It makes three real planes of each piece of A
 * and B, and joins three into each piece of C. */
static void add_splitting(const MultiplyProblem *problem, const Machine *machine,
                          MultiplyPlan *plan, Times *times) {
    const Schedule *schedule = &plan->schedule;
    const int64_t *tile = schedule->tile;
    plan->uses_3m = machine->uses_3m && !machine->uses_device &&
                    smaller(smaller(tile[M], tile[N]), tile[K]) >= LEAST_SPLIT_SIDE;
    if (!plan->uses_3m) {
        return;
    }
    int64_t sides[DIMENSIONS];
    double products = counted_share(problem, schedule);
    for (Index index = M; index < DIMENSIONS; index++) {
        sides[index] = multiply_split_side(plan, index);
        products *= largest_share(schedule, index);
    }
    const int bytes = elements[problem->type].bytes;
    const double moved = 1 / (double)sides[M] + 1 / (double)sides[N] + 1 / (double)tile[K];
    plan->workspace_bytes +=
        (sides[M] * sides[N] + (sides[M] + sides[N]) * sides[K]) * bytes / 2 * 3;
    times->working += products * bytes *
                      (2 * moved * copied_byte_seconds(machine) -
                       SECONDS_PER_FLOP_BYTE / (double)machine->hardware.threads);
}

static void add_asides(const MultiplyProblem *problem, const Machine *machine, MultiplyPlan *plan) {
    const int64_t *tile = plan->schedule.tile;
    int64_t area = 0;
    int count = 0;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        if (multiply_sets_aside(problem, plan, operand)) {
            area = larger(area, saturating_product(tile[face_index(operand, ROWS)],
                                                   tile[face_index(operand, COLUMNS)]));
            count++;
        }
    }
    area = count > 0 ? smaller(area, staircase_of(problem, &machine->hardware).crossed_area) : 0;
    plan->crossed_bytes = round_up(area * elements[problem->type].bytes, CACHE_LINE);
    plan->workspace_bytes += count * plan->crossed_bytes;
}

static void cost_in_order(const MultiplyProblem *problem, const Machine *machine,
                          MultiplyPlan *plan, Index outer) {
    const Schedule *schedule = &plan->schedule;
    plan->schedule.outer = outer;
    plan->workspace_bytes = plan->resident_bytes = 0;
    Times times = {.working = blas_seconds(problem, machine, schedule, schedule->visits) *
                                  waiting_factor(schedule) +
                              (double)schedule_steps(schedule) * SECONDS_PER_STEP};
    /* A mirror spreads as its input does, which chooses last. */
    for (Operand input = A; input <= B; input++) {
        if (problem->has_mirror[input]) {
            const MultiplyProblem mirrored = problem_of_mirror(problem, input);
            add_stream(&mirrored, machine, plan, MIRRORS + (int)input, &times);
        }
    }
    for (Operand operand = A; operand < OPERANDS; operand++) {
        add_stream(problem, machine, plan, (int)operand, &times);
    }
    add_asides(problem, machine, plan);
    add_splitting(problem, machine, plan, &times);
    plan->resident_bytes += plan->workspace_bytes;
    plan->seconds =
        times_total(&times) + (double)plan->workspace_bytes * SECONDS_PER_WORKSPACE_BYTE;
}

void multiply_cost(const MultiplyProblem *problem, const Machine *machine, MultiplyPlan *plan) {
    Schedule *schedule = &plan->schedule;
    for (Index index = M; index < DIMENSIONS; index++) {
        const int64_t largest = axis_largest_count(&schedule->dimensions[index].axis);
        schedule->visits[index] =
            divide_up(largest, schedule->tile[index]) * schedule_classes(schedule, index);
    }
    /* Within a node there is nothing to hide, and the owner of a full class would wait for the sums
     * of the others before it began: 1.3 times as long for 47 x 828 x 828 on 2 x 1. */
    schedule->ends_on_own_class = !machine_is_one_node(machine) && schedule->stationary != C &&
                                  schedule_split(schedule, K) > 1;
    cost_in_order(problem, machine, plan, N);
    /* Only then does the order decide which panel is kept and which is fetched again. */
    if (schedule->visits[K] == 1 && schedule->visits[M] > 1 && schedule->visits[N] > 1) {
        MultiplyPlan other = *plan;
        cost_in_order(problem, machine, &other, M);
        if (other.seconds < plan->seconds) {
            *plan = other;
        }
    }
}
