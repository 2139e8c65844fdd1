#include "dense/multiply_plan.h"

#include "dense/tile.h"

#include <math.h>

enum { MOST_CLASS_AXES = 4 };

/* The ways to split the travelling dimension into classes. With the fine axis of lcm(P, Q) classes
 * both panels of a step have a single owner; with one operand's own axis, that operand's has. A
 * single class stacks all owners' blocks into one panel, and wins when classes would be narrow. */
static int list_class_axes(const MultiplyProblem *problem, const Machine *machine,
                           Operand stationary, Axis axes[MOST_CLASS_AXES]) {
    Axis own[2];
    int found = 0;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        if (operand != stationary) {
            const bool by_rows = operand_index(problem, operand, ROWS) == operand_lacks(stationary);
            own[found++] = problem->operands[operand].dimensions[by_rows ? ROWS : COLUMNS].axis;
        }
    }
    int count = 0;
    axes[count++] = axis_slabs(own[0].extent, 1);
    if (own[0].parts > 1) {
        axes[count++] = own[0];
    }
    if (own[1].parts > 1 && !axis_equal(&own[0], &own[1])) {
        axes[count++] = own[1];
    }
    Axis fine = own[0];
    const int64_t classes = least_common_multiple(own[0].parts, own[1].parts);
    if (classes > larger(own[0].parts, own[1].parts) && classes <= machine->ranks) {
        fine.parts = (int)classes;
        axes[count] = fine;
        count += axis_refines(&fine, &own[1]);
    }
    return count;
}

/* Ranks that hold copies of the stationary operand divide it, so that no product is made twice. */
static Schedule untiled_schedule(const MultiplyProblem *problem, Operand stationary,
                                 const Axis *classes) {
    Schedule schedule = {.stationary = stationary};
    const Distribution *staying = &problem->operands[stationary];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *stored = &staying->dimensions[d];
        schedule.dimensions[operand_index(problem, stationary, d)] =
            stored->dealing == REPLICATED
                ? (Dimension){axis_slabs(stored->axis.extent, staying->grid->shape[d]), d}
                : *stored;
    }
    schedule.dimensions[operand_lacks(stationary)] = (Dimension){*classes, IN_TURNS};
    for (Index index = M; index < DIMENSIONS; index++) {
        schedule.tile[index] = axis_largest_count(&schedule.dimensions[index].axis);
    }
    return schedule;
}

/* What a halving costs; lower is better. Over the limit that is time per byte saved, and one that
 * saves nothing yet comes last, the largest tile first. */
static double halving_price(const MultiplyPlan *from, const MultiplyPlan *to, Index index,
                            bool fits) {
    const double seconds = to->seconds - from->seconds;
    const int64_t saved = from->workspace_bytes - to->workspace_bytes;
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
        const bool fits = plan->workspace_bytes <= machine_buffer_limit(machine);
        if (fits && plan->workspace_bytes <= SMALL_WORKSPACE_BYTES) {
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

weft_status multiply_plan(const MultiplyProblem *problem, const Machine *machine,
                          weft_algorithm algorithm, MultiplyPlan *plan) {
    /* A tie goes to the first: C, which needs no reduction. */
    static const Operand candidates[] = {C, A, B};
    int64_t least_bytes = INT64_MAX;
    plan->seconds = INFINITY;
    for (int candidate = 0; candidate < OPERANDS; candidate++) {
        const Operand stationary = candidates[candidate];
        if (algorithm != WEFT_ALGORITHM_AUTO && algorithm != algorithm_keeping(stationary)) {
            continue;
        }
        Axis axes[MOST_CLASS_AXES];
        const int count = list_class_axes(problem, machine, stationary, axes);
        for (int i = 0; i < count; i++) {
            MultiplyPlan trial = {.schedule = untiled_schedule(problem, stationary, &axes[i])};
            choose_tiles(problem, machine, &trial);
            least_bytes = smaller(least_bytes, trial.workspace_bytes);
            if (trial.workspace_bytes <= machine_buffer_limit(machine) &&
                trial.seconds < plan->seconds) {
                *plan = trial;
            }
            if (plan->seconds < SECONDS_NOT_WORTH_PLANNING) {
                return WEFT_OK;
            }
        }
    }
    return isinf(plan->seconds) ? machine_refuse(machine, least_bytes) : WEFT_OK;
}
