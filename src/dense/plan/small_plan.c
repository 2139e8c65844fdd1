#include "dense/plan/small_plan.h"

#include "base/element.h"
#include "base/memory.h"
#include "dense/plan/candidates.h"
#include "dense/plan/tuning.h"

static bool has_one_owner(const Dimension *dimension) {
    return dimension->axis.first >= dimension->axis.extent;
}

/* Whether the ranks that hold some of C also hold all of this dimension of an input. */
static bool is_whole_where_needed(const Dimension *dimension, const Distribution *c) {
    if (dimension->axis.parts == 1) {
        return true;
    }
    const Dimension *beside = &c->dimensions[dimension->dealing];
    return has_one_owner(dimension) && has_one_owner(beside) && beside->dealing != REPLICATED &&
           dimension->axis.source == beside->axis.source;
}

bool input_lies_right(const Distribution *input, const Dimension *const follows[2],
                      const Distribution *c) {
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *held = &input->dimensions[d];
        const Dimension *needed = follows[d];
        const bool is_dealt_alike =
            needed && held->dealing == needed->dealing && axis_equal(&held->axis, &needed->axis);
        const bool needs_whole = !needed || has_one_owner(needed);
        if (!is_dealt_alike && !(needs_whole && is_whole_where_needed(held, c))) {
            return false;
        }
    }
    return input->grid->signature == c->grid->signature;
}

static bool stays(const MultiplyProblem *problem, Operand input) {
    const Distribution *c = &problem->operands[C];
    const int shared = input == A ? ROWS : COLUMNS;
    const Dimension *follows[2] = {NULL, NULL};
    follows[problem->transposed[input] ? !shared : shared] = &c->dimensions[shared];
    return input_lies_right(&problem->operands[input], follows, c);
}

static int64_t whole_bytes(const MultiplyProblem *problem, Operand operand) {
    const Dimension *dimensions = problem->operands[operand].dimensions;
    return saturating_product(dimensions[ROWS].axis.extent * elements[problem->type].bytes,
                              dimensions[COLUMNS].axis.extent);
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
    plan->boxes[input] = boxes_for(&redistribution, problem->type, 1, false, 0);
    plan->panel_bytes[input] = round_up(area * elements[problem->type].bytes, CACHE_LINE);
    const int64_t bytes = boxes_bytes(&plan->boxes[input]) + plan->panel_bytes[input];
    plan->workspace_bytes += bytes;
    plan->resident_bytes += bytes + boxes_visited_bytes(&plan->boxes[input], machine);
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
        plan->boxes[operand] = (Boxes){0};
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
