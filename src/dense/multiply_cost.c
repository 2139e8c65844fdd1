#include "dense/multiply_cost.h"

#include "base/element.h"
#include "base/integers.h"
#include "base/memory.h"
#include "dense/tuning.h"

#include <math.h>

/* How an operand's layout fits the panels that a schedule wants of it. */
typedef struct {
    bool is_local;     /* no rank needs anything from another */
    bool is_whole;     /* a panel has one owner, and is used as the message that it arrives in */
    bool is_unbroken;  /* and it has no gaps in the owner's memory */
    double own_share;  /* of a rank's panels, the part that it holds itself */
    double pieces;     /* owners of one panel */
    double run_length; /* of a copy down a column */
} Fit;

static Fit find_fit(const Distribution *stored, const Distribution *panels, bool is_result) {
    Fit fit = {.is_local = distribution_covers(stored, panels) &&
                           (!is_result || distribution_copies(stored) == 1),
               .is_whole = true,
               .is_unbroken = true,
               .own_share = 1,
               .pieces = 1,
               .run_length = INFINITY};
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *held = &stored->dimensions[d];
        const Dimension *needed = &panels->dimensions[d];
        const bool equal = axis_equal(&held->axis, &needed->axis);
        const bool refines = axis_refines(&needed->axis, &held->axis);
        const bool one_block_each =
            needed->axis.parts == 1 ||
            needed->axis.first + axis_cycle(&needed->axis) - needed->axis.block >=
                needed->axis.extent;
        const bool unbroken = equal || (refines && one_block_each);
        fit.is_whole = fit.is_whole && refines;
        fit.is_unbroken = fit.is_unbroken && unbroken;
        fit.own_share /= equal && held->dealing == needed->dealing ? 1 : held->axis.parts;
        fit.pieces *= refines ? 1 : held->axis.parts;
        if (d == ROWS && !unbroken) {
            fit.run_length = fmin(held->axis.parts > 1 ? (double)held->axis.block : INFINITY,
                                  needed->axis.parts > 1 ? (double)needed->axis.block : INFINITY);
        }
    }
    return fit;
}

static double largest_part(const Distribution *distribution) {
    return (double)axis_largest_count(&distribution->dimensions[ROWS].axis) *
           (double)axis_largest_count(&distribution->dimensions[COLUMNS].axis);
}

/* The seconds that bringing an operand's panels, or taking C's away, adds to the busiest rank. */
static double traffic_seconds(const Route *route, const Fit *fit, const Machine *machine,
                              const Schedule *schedule, Operand operand, int element_bytes) {
    const Distribution *panels = &route->sides[route->gated];
    const Distribution *stored = &route->sides[!route->gated];
    const double legs = (double)schedule_legs(schedule, operand);
    const double rounds =
        legs * (double)schedule->visits[operand_lacks(operand)] / (double)schedule_steps(schedule);
    const double classes = operand == schedule->stationary
                               ? 1
                               : schedule_classes(schedule, operand_lacks(schedule->stationary));
    const double needed = largest_part(panels) * classes;
    /* With few or huge blocks, one owner serves more than any one rank needs. */
    const double served = largest_part(stored) * distribution_copies(panels) *
                          (operand == C ? 1 : 1.0 / distribution_copies(stored));
    const double own = needed * fit->own_share;
    const double remote = fit->is_local ? 0 : fmax(fmax(needed, served) - own, 0);
    const double copies_of_remote = fit->is_whole ? 1 : 2;
    /* A sum is also cleared before BLAS fills it, and C is read as well as written. */
    const double copied =
        (remote * copies_of_remote + (fit->is_unbroken ? 0 : own)) * (operand == C ? 2 : 1);
    const double per_element =
        (element_bytes + RUN_OVERHEAD_BYTES / fit->run_length) * SECONDS_PER_COPIED_BYTE;
    const double sent = machine_is_one_node(machine) ? 0 : remote * element_bytes;
    const double messages = fit->is_local ? 0 : legs * fit->pieces;
    return rounds * (copied * per_element + sent * SECONDS_PER_NETWORK_BYTE) +
           messages * SECONDS_PER_MESSAGE;
}

static double blas_seconds(const Schedule *schedule, const Element *element) {
    double size[DIMENSIONS];
    double visits[DIMENSIONS];
    for (Index index = M; index < DIMENSIONS; index++) {
        const Axis *axis = &schedule->dimensions[index].axis;
        const bool travels = index == operand_lacks(schedule->stationary);
        size[index] = (double)(travels ? axis->extent : axis_largest_count(axis));
        visits[index] = (double)schedule->visits[index];
    }
    const double real_bytes = element->is_complex ? element->bytes / 2.0 : element->bytes;
    const double flops = size[M] * size[N] * size[K] * element->flops;
    const double packed = size[K] * (size[M] * visits[N] + size[N] * visits[M]);
    const double passes = fmax(visits[K], size[K] / BLAS_DEPTH);
    return flops * real_bytes * SECONDS_PER_FLOP_BYTE +
           element->bytes * (packed * SECONDS_PER_COPIED_BYTE +
                             size[M] * size[N] * passes * SECONDS_PER_UPDATED_BYTE);
}

static void add_operand(const MultiplyProblem *problem, const Machine *machine, MultiplyPlan *plan,
                        Operand operand) {
    const Schedule *schedule = &plan->schedule;
    const int element_bytes = elements[problem->type].bytes;
    const Route route = schedule_route(problem, schedule, operand);
    const Fit fit = find_fit(&route.sides[!route.gated], &route.sides[route.gated], operand == C);
    const int64_t tile_bytes =
        fit.is_local && fit.is_unbroken
            ? 0
            : round_up(saturating_product(route.tile[ROWS] * element_bytes, route.tile[COLUMNS]),
                       CACHE_LINE);
    plan->boxes[operand] = boxes_for(&route, problem->type, schedule_legs(schedule, operand),
                                     fit.is_local, operand == C ? tile_bytes : 0);
    plan->workspace_bytes += boxes_bytes(&plan->boxes[operand]);
    if (operand != C) {
        plan->panel_bytes[operand] = fit.is_unbroken ? 0 : tile_bytes;
        plan->workspace_bytes += plan->panel_bytes[operand];
    }
    plan->seconds += traffic_seconds(&route, &fit, machine, schedule, operand, element_bytes);
}

static void cost_in_order(const MultiplyProblem *problem, const Machine *machine,
                          MultiplyPlan *plan, Index outer) {
    plan->schedule.outer = outer;
    plan->workspace_bytes = 0;
    plan->seconds = blas_seconds(&plan->schedule, &elements[problem->type]) +
                    (double)schedule_steps(&plan->schedule) * SECONDS_PER_STEP;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        add_operand(problem, machine, plan, operand);
    }
    plan->seconds += (double)plan->workspace_bytes * SECONDS_PER_WORKSPACE_BYTE;
}

void multiply_cost(const MultiplyProblem *problem, const Machine *machine, MultiplyPlan *plan) {
    Schedule *schedule = &plan->schedule;
    for (Index index = M; index < DIMENSIONS; index++) {
        const int64_t largest = axis_largest_count(&schedule->dimensions[index].axis);
        schedule->visits[index] =
            divide_up(largest, schedule->tile[index]) * schedule_classes(schedule, index);
    }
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
