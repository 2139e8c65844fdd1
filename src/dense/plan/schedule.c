#include "dense/plan/schedule.h"

#include "base/integers.h"

#include <stddef.h>

Index operand_index(const MultiplyProblem *problem, Operand operand, int dimension) {
    return face_index(operand, dimension != problem->transposed[operand]);
}

MultiplyProblem problem_of_mirror(const MultiplyProblem *problem, Operand input) {
    MultiplyProblem mirrored = *problem;
    mirrored.transposed[input] = !problem->transposed[input];
    mirrored.bands[input] = band_without_diagonal(&problem->bands[input]);
    return mirrored;
}

Axis schedule_shares(const Schedule *schedule, Index index) {
    const Axis *axis = &schedule->dimensions[index].axis;
    return schedule_classes(schedule, index) == 1
               ? *axis
               : axis_grouped(axis, 1, schedule_split(schedule, index));
}

Distribution schedule_panels(const MultiplyProblem *problem, const Schedule *schedule,
                             Operand operand) {
    return (Distribution){problem->operands[schedule->host].grid,
                          {schedule->dimensions[operand_index(problem, operand, ROWS)],
                           schedule->dimensions[operand_index(problem, operand, COLUMNS)]},
                          schedule->is_rearranged ? &schedule->arrangement : NULL,
                          schedule->phase_ranks};
}

static Index inner(const Schedule *schedule) {
    return schedule->outer == M ? N : M;
}

int64_t schedule_steps(const Schedule *schedule) {
    const int64_t *visits = schedule->visits;
    return saturating_product(saturating_product(visits[M], visits[N]), visits[K]);
}

MultiplyStep schedule_step(const Schedule *schedule, int64_t number) {
    MultiplyStep step;
    const int64_t tile_of_c = number / schedule->visits[K];
    step.visits[K] = number % schedule->visits[K];
    step.visits[inner(schedule)] = tile_of_c % schedule->visits[inner(schedule)];
    step.visits[schedule->outer] = tile_of_c / schedule->visits[inner(schedule)];
    return step;
}

/* A tile lasts through the visits of the dimension that it lacks if nothing changes faster. */
bool schedule_refetches(const Schedule *schedule, Operand operand) {
    const Index lacking = operand_lacks(operand);
    return lacking != K && (schedule->visits[K] > 1 ||
                            (lacking == schedule->outer && schedule->visits[inner(schedule)] > 1));
}

int64_t schedule_rounds(const Schedule *schedule, Operand operand) {
    int64_t rounds = 1;
    for (Index index = M; index < DIMENSIONS; index++) {
        if (index != operand_lacks(operand) || schedule_refetches(schedule, operand)) {
            rounds = saturating_product(rounds, schedule->visits[index]);
        }
    }
    return rounds;
}

static int64_t window(const Schedule *schedule, const MultiplyStep *step, Index index) {
    return step->visits[index] / schedule_classes(schedule, index);
}

/* On a grid of one row or column, a rank's own class is that of shift 0. It comes first, while the
 * next travels. To end on it, the last window goes backwards. */
static int shift(const Schedule *schedule, const MultiplyStep *step) {
    const Index travelling = operand_lacks(schedule->stationary);
    const int64_t left = schedule->visits[travelling] - 1 - step->visits[travelling];
    const bool is_backwards = schedule->ends_on_own_class && left < schedule->classes;
    return (int)(is_backwards ? left : step->visits[travelling] % schedule->classes);
}

static int part_in_step(const MultiplyProblem *problem, const Schedule *schedule,
                        const MultiplyStep *step, Index index, const int coordinates[DIRECTIONS]) {
    const Distribution panels = schedule_panels(problem, schedule, C);
    return distribution_part(&panels, &schedule->dimensions[index], coordinates,
                             shift(schedule, step));
}

Range schedule_tile(const MultiplyProblem *problem, const Schedule *schedule,
                    const MultiplyStep *step, Index index, const int coordinates[DIRECTIONS]) {
    const Dimension *dimension = &schedule->dimensions[index];
    const int part = part_in_step(problem, schedule, step, index, coordinates);
    const int64_t begin = window(schedule, step, index) * schedule->tile[index];
    const int64_t end = smaller(begin + schedule->tile[index], axis_count(&dimension->axis, part));
    return (Range){begin, larger(begin, end)};
}

Stripe schedule_stripe(const MultiplyProblem *problem, const Schedule *schedule,
                       const MultiplyStep *step, Index index, const int coordinates[DIRECTIONS]) {
    return stripe_at(&schedule->dimensions[index].axis,
                     part_in_step(problem, schedule, step, index, coordinates),
                     schedule_tile(problem, schedule, step, index, coordinates));
}

Redistribution schedule_redistribution(const MultiplyProblem *problem, const Schedule *schedule,
                                       Operand operand) {
    const Side panels = operand == C ? SOURCE : TARGET;
    Redistribution redistribution = {.cut = {panels, panels},
                                     .sums = operand == C,
                                     .masked = panels,
                                     .spread = schedule->spreads[operand],
                                     .band = problem->bands[operand]};
    redistribution.sides[!panels] = problem->operands[operand];
    redistribution.sides[panels] = schedule_panels(problem, schedule, operand);
    for (int d = ROWS; d <= COLUMNS; d++) {
        redistribution.tile[d] = schedule->tile[operand_index(problem, operand, d)];
    }
    const Index lacking = operand_lacks(operand);
    redistribution.mask =
        (Dimension){schedule_shares(schedule, lacking), schedule->dimensions[lacking].mapping};
    return redistribution;
}

Round schedule_round(const MultiplyProblem *problem, const Schedule *schedule, Operand operand,
                     const MultiplyStep *step) {
    Round round = {.shift = shift(schedule, step)};
    for (int d = ROWS; d <= COLUMNS; d++) {
        round.windows[d] = window(schedule, step, operand_index(problem, operand, d));
    }
    /* A tile of C leaves after its last step, but has a sum if any of them had terms. */
    const Index lacking = operand_lacks(operand);
    round.mask_threshold =
        operand == C ? 0 : window(schedule, step, lacking) * schedule->tile[lacking];
    return round;
}
