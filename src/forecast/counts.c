#include "forecast/counts.h"

#include "base/status.h"
#include "dense/plan/staircase.h"

#include <stdlib.h>

static weft_status count_copy(RankCounts *counts, const Copy *copy) {
    const Redistribution redistribution = copy_redistribution(&copy->problem, &copy->plan);
    return buffers_are_local(&copy->plan.buffers) ? WEFT_OK
                                                  : traffic_count(counts, &redistribution, NULL);
}

/* How often a rank takes part in each of an operand's tiles, by its share of what that lacks. */
static double count_repeats(const Schedule *schedule, Operand operand, int64_t share) {
    const Index lacking = operand_lacks(operand);
    if (!schedule_refetches(schedule, operand)) {
        return share > 0;
    }
    const int64_t visits = divide_up(share, schedule->tile[lacking]);
    return (double)smaller(visits * schedule_classes(schedule, lacking), schedule->visits[lacking]);
}

static weft_status count_operand(RankCounts *counts, const MultiplyProblem *problem,
                                 const Schedule *schedule, Operand operand) {
    const Redistribution redistribution = schedule_redistribution(problem, schedule, operand);
    const Axis *mask = &redistribution.mask.axis;
    double *repeats = malloc((size_t)mask->parts * sizeof *repeats);
    if (!repeats) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a plan");
    }
    for (int part = 0; part < mask->parts; part++) {
        repeats[part] = count_repeats(schedule, operand, axis_count(mask, part));
    }
    const weft_status status = traffic_count(counts, &redistribution, repeats);
    free(repeats);
    return status;
}

static weft_status count_multiply(RankCounts *counts, const Multiply *multiply) {
    const MultiplyProblem *problem = &multiply->problem;
    const Schedule *schedule = &multiply->plan.schedule;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        if (!buffers_are_local(&multiply->plan.buffers[operand])) {
            TRY(count_operand(counts, problem, schedule, operand));
        }
        if (problem->has_mirror[operand]) {
            const MultiplyProblem mirrored = problem_of_mirror(problem, operand);
            TRY(count_operand(counts, &mirrored, schedule, operand));
        }
    }
    const Distribution panels = schedule_panels(problem, schedule, C);
    const Staircase staircase = staircase_of(problem, &multiply->machine.hardware);
    Cuboid share;
    for (Index index = M; index < DIMENSIONS; index++) {
        const Axis axis = schedule_shares(schedule, index);
        share.stripes[index] = (Stripe){axis, 0, {0, axis.extent}};
    }
    int coordinates[DIRECTIONS];
    for (int rank = 0; rank < counts->context->comm.ranks; rank++) {
        if (distribution_coordinates(&panels, rank, coordinates)) {
            for (Index index = M; index < DIMENSIONS; index++) {
                share.stripes[index].part = coordinates[schedule->dimensions[index].mapping];
            }
            counts->products[rank] += staircase_products(&staircase, &share);
        }
    }
    return WEFT_OK;
}

/* Of a step in which each rank works on its own parts, the multiply-adds at a position of C's grid
 * that count. */
static double local_products(const Step *step, const BoundStep *bound, const int position[2]) {
    if (step->kind == STEP_PRODUCT) {
        const Staircase staircase = product_staircase(&bound->product);
        const Cuboid cuboid = product_cuboid(&bound->product, position);
        return cuboid_products(&cuboid) > 0 ? staircase_products(&staircase, &cuboid) : 0;
    }
    int64_t local[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *dimension = &bound->matrices[C].distribution.dimensions[d];
        local[d] = axis_count(&dimension->axis, dimension_part(dimension, position));
    }
    return step->kind == STEP_TRSM || step->kind == STEP_TRMM
               ? solve_products(
                     &(SolveTask){.side = step->side, .m = local[ROWS], .n = local[COLUMNS]})
               : triangle_products(smaller(local[ROWS], local[COLUMNS]));
}

static bool is_needed(const Step *step, const BoundStep *bound, const int position[2]) {
    return step->kind == STEP_PRODUCT ||
           distribution_is_first_copy(&bound->matrices[C].distribution, position);
}

weft_status rank_counts_add(RankCounts *counts, const Step *step, const BoundStep *bound) {
    if (step->plan > 0) {
        return step->kind == STEP_COPY ? count_copy(counts, &bound->copy)
                                       : count_multiply(counts, &bound->multiply);
    }
    int position[2];
    for (int rank = 0; step_is_local(step) && rank < counts->context->comm.ranks; rank++) {
        if (grid_position(bound->matrices[C].distribution.grid, rank, position) &&
            is_needed(step, bound, position)) {
            counts->products[rank] += local_products(step, bound, position);
        }
    }
    return WEFT_OK;
}

typedef struct {
    Staircase staircase;
    double products;
} Waste;

static void add_waste(const Cuboid *cuboid, void *user) {
    Waste *waste = user;
    waste->products += cuboid_products(cuboid) - staircase_products(&waste->staircase, cuboid);
}

static double wasted_in(const Multiply *multiply, int rank) {
    const MultiplyProblem *problem = &multiply->problem;
    const Schedule *schedule = &multiply->plan.schedule;
    const Distribution panels = schedule_panels(problem, schedule, C);
    Waste waste = {staircase_of(problem, &multiply->machine.hardware), 0};
    int coordinates[DIRECTIONS];
    if (staircase_has_steps(&waste.staircase) &&
        distribution_coordinates(&panels, rank, coordinates)) {
        for (int64_t number = 0; number < schedule_steps(schedule); number++) {
            const MultiplyStep step = schedule_step(schedule, number);
            const Cuboid cuboid = cuboid_of_step(problem, schedule, &step, coordinates);
            staircase_visit(&waste.staircase, &cuboid, add_waste, &waste);
        }
    }
    return waste.products;
}

static double wasted_locally(const Step *step, const BoundStep *bound, int rank) {
    int position[2];
    if (!grid_position(bound->matrices[C].distribution.grid, rank, position)) {
        return 0;
    }
    if (step->kind != STEP_PRODUCT) {
        return is_needed(step, bound, position) ? 0 : local_products(step, bound, position);
    }
    Waste waste = {product_staircase(&bound->product), 0};
    const Cuboid cuboid = product_cuboid(&bound->product, position);
    staircase_visit(&waste.staircase, &cuboid, add_waste, &waste);
    return waste.products;
}

double rank_wasted_products(const Sequence *sequence, int rank) {
    const StepList *list = sequence_list(sequence);
    double products = 0;
    for (const Step *step = list->steps; step < list->steps + list->count; step++) {
        if (step_is_local(step) || (step->kind == STEP_MULTIPLY && step->plan > 0)) {
            BoundStep bound;
            sequence_bind(sequence, step, &bound);
            products += step_is_local(step) ? wasted_locally(step, &bound, rank)
                                            : wasted_in(&bound.multiply, rank);
        }
    }
    return products;
}
