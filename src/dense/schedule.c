#include "dense/schedule.h"

#include "base/integers.h"

Index operand_index(const MultiplyProblem *problem, Operand operand, int dimension) {
    static const Index indices[OPERANDS][2] = {[A] = {M, K}, [B] = {K, N}, [C] = {M, N}};
    return indices[operand][problem->transposed[operand] ? !dimension : dimension];
}

static Index inner(const Schedule *schedule) {
    return schedule->outer == M ? N : M;
}

int64_t schedule_steps(const Schedule *schedule) {
    const int64_t *visits = schedule->visits;
    return saturating_product(saturating_product(visits[M], visits[N]), visits[K]);
}

Step schedule_step(const Schedule *schedule, int64_t number) {
    Step step;
    const int64_t tile_of_c = number / schedule->visits[K];
    step.visits[K] = number % schedule->visits[K];
    step.visits[inner(schedule)] = tile_of_c % schedule->visits[inner(schedule)];
    step.visits[schedule->outer] = tile_of_c / schedule->visits[inner(schedule)];
    return step;
}

bool steps_share(const Step *a, const Step *b, Operand operand) {
    for (Index index = M; index < DIMENSIONS; index++) {
        if (index != operand_lacks(operand) && a->visits[index] != b->visits[index]) {
            return false;
        }
    }
    return true;
}

/* A tile lasts through the visits of the dimension that it lacks if nothing changes faster. */
int64_t schedule_legs(const Schedule *schedule, Operand operand) {
    const Index slowest_first[] = {schedule->outer, inner(schedule), K};
    int64_t legs = 1;
    for (int place = DIMENSIONS - 1; place >= 0; place--) {
        const Index index = slowest_first[place];
        if (index != operand_lacks(operand) || legs > 1) {
            legs = saturating_product(legs, schedule->visits[index]);
        }
    }
    return legs;
}

static int64_t window(const Schedule *schedule, const Step *step, Index index) {
    return step->visits[index] / schedule_classes(schedule, index);
}

static int turn(const Schedule *schedule, const Step *step) {
    const Index travelling = operand_lacks(schedule->stationary);
    return (int)(step->visits[travelling] % schedule_classes(schedule, travelling));
}

Range schedule_tile(const Schedule *schedule, const Step *step, Index index,
                    const int position[2]) {
    const Dimension *dimension = &schedule->dimensions[index];
    const int part = dimension_part(dimension, position, turn(schedule, step));
    const int64_t begin = window(schedule, step, index) * schedule->tile[index];
    const int64_t end = smaller(begin + schedule->tile[index], axis_count(&dimension->axis, part));
    return (Range){begin, larger(begin, end)};
}

Route schedule_route(const MultiplyProblem *problem, const Schedule *schedule, Operand operand) {
    const Side panels = operand == C ? SOURCE : TARGET;
    Route route = {.cut = {panels, panels}, .sums = operand == C, .gated = panels};
    route.sides[!panels] = problem->operands[operand];
    route.sides[panels].grid = problem->operands[schedule->stationary].grid;
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Index index = operand_index(problem, operand, d);
        route.sides[panels].dimensions[d] = schedule->dimensions[index];
        route.tile[d] = schedule->tile[index];
    }
    if (operand != schedule->stationary) {
        route.gate = schedule->dimensions[operand_lacks(operand)];
    }
    return route;
}

Leg schedule_leg(const MultiplyProblem *problem, const Schedule *schedule, Operand operand,
                 const Step *step) {
    Leg leg = {.turn = turn(schedule, step)};
    for (int d = ROWS; d <= COLUMNS; d++) {
        leg.windows[d] = window(schedule, step, operand_index(problem, operand, d));
    }
    /* A tile of C leaves after its last step, but has a sum if any of them had terms. */
    const Index lacking = operand_lacks(operand);
    leg.gate_threshold =
        operand == C ? 0 : window(schedule, step, lacking) * schedule->tile[lacking];
    return leg;
}
