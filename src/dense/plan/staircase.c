#include "dense/plan/staircase.h"

#include "base/element.h"
#include "dense/plan/tuning.h"

/* Whether each element of a triangle takes part in only a few flops. */
static bool is_shallow(const MultiplyProblem *problem) {
    for (Operand operand = A; operand < OPERANDS; operand++) {
        const Operand other = operand == C ? A : C;
        const int d =
            operand_index(problem, other, ROWS) == operand_lacks(operand) ? ROWS : COLUMNS;
        const int64_t depth = problem->operands[other].dimensions[d].axis.extent;
        if (problem_is_triangular(problem, operand) &&
            depth > SHALLOW_FLOPS / elements[problem->type].flops) {
            return false;
        }
    }
    return true;
}

Staircase staircase_of(const MultiplyProblem *problem, const Hardware *hardware) {
    const int64_t area = is_shallow(problem) ? SHALLOW_CROSSED_AREA : CROSSED_AREA;
    Staircase staircase = {.crossed_area = area * hardware->threads};
    for (Operand operand = A; operand < OPERANDS; operand++) {
        const Band *stored = &problem->bands[operand];
        if (!problem->has_mirror[operand]) {
            staircase.bands[operand] =
                problem->transposed[operand] ? band_transposed(stored) : *stored;
        }
    }
    return staircase;
}

Cuboid cuboid_of_step(const MultiplyProblem *problem, const Schedule *schedule,
                      const MultiplyStep *step, const int coordinates[DIRECTIONS]) {
    Cuboid cuboid;
    for (Index index = M; index < DIMENSIONS; index++) {
        cuboid.stripes[index] = schedule_stripe(problem, schedule, step, index, coordinates);
    }
    return cuboid;
}

static void face_of(const Cuboid *cuboid, Operand operand, Range ranges[2]) {
    ranges[ROWS] = cuboid->stripes[face_index(operand, ROWS)].range;
    ranges[COLUMNS] = cuboid->stripes[face_index(operand, COLUMNS)].range;
}

bool staircase_covers(const Staircase *staircase, const Cuboid *cuboid, Operand operand) {
    Range ranges[2];
    face_of(cuboid, operand, ranges);
    return band_covers(&staircase->bands[operand], ranges);
}

/* False if nothing is left. */
static bool trim(const Staircase *staircase, Cuboid *cuboid) {
    for (Operand operand = A; operand < OPERANDS; operand++) {
        Range ranges[2];
        face_of(cuboid, operand, ranges);
        if (!band_trim(&staircase->bands[operand], ranges)) {
            return false;
        }
        for (int d = ROWS; d <= COLUMNS; d++) {
            Stripe *stripe = &cuboid->stripes[face_index(operand, d)];
            stripe->range = ranges[d];
            *stripe = stripe_at(&stripe->axis, stripe->part, stripe_local(stripe));
        }
    }
    return cuboid_products(cuboid) > 0;
}

void staircase_visit(const Staircase *staircase, const Cuboid *cuboid, CuboidVisitor *visit,
                     void *user) {
    Cuboid halves[2] = {*cuboid};
    if (!trim(staircase, &halves[0])) {
        return;
    }
    halves[1] = halves[0];
    for (Operand operand = A; operand < OPERANDS; operand++) {
        const Index face[2] = {face_index(operand, ROWS), face_index(operand, COLUMNS)};
        const int64_t area = saturating_product(stripe_count(&halves->stripes[face[ROWS]]),
                                                stripe_count(&halves->stripes[face[COLUMNS]]));
        if (area > staircase->crossed_area && !staircase_covers(staircase, halves, operand)) {
            Range ranges[2];
            face_of(halves, operand, ranges);
            int d = ROWS;
            const int64_t at = band_choose_cut(&staircase->bands[operand], ranges, &d);
            halves[0].stripes[face[d]].range.end = halves[1].stripes[face[d]].range.begin = at;
            staircase_visit(staircase, &halves[0], visit, user);
            staircase_visit(staircase, &halves[1], visit, user);
            return;
        }
    }
    visit(halves, user);
}

double cuboid_products(const Cuboid *cuboid) {
    return (double)stripe_count(&cuboid->stripes[M]) * (double)stripe_count(&cuboid->stripes[N]) *
           (double)stripe_count(&cuboid->stripes[K]);
}

/* An operand's elements in a cuboid that lie in its band. */
static double count_face(const Staircase *staircase, const Cuboid *cuboid, Operand operand) {
    Axis axes[2][2];
    Overlap overlaps[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Stripe *stripe = &cuboid->stripes[face_index(operand, d)];
        axes[d][SOURCE] = axes[d][TARGET] = stripe->axis;
        overlaps[d] = (Overlap){{stripe->part, stripe->part}, stripe->range, stripe_count(stripe)};
    }
    return band_count(&staircase->bands[operand], (const Axis(*)[2])axes, overlaps);
}

double staircase_products(const Staircase *staircase, const Cuboid *cuboid) {
    int crossings = 0;
    Operand crossed = A;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        if (!staircase_covers(staircase, cuboid, operand)) {
            crossings++;
            crossed = operand;
        }
    }
    if (crossings <= 1) {
        return crossings == 0 ? cuboid_products(cuboid)
                              : count_face(staircase, cuboid, crossed) *
                                    (double)stripe_count(&cuboid->stripes[operand_lacks(crossed)]);
    }
    /* In one column of C, the bands of B and C only narrow the terms and the rows. */
    double products = 0;
    const Stripe *stripes = cuboid->stripes;
    const Range local = stripe_local(&stripes[N]);
    Cuboid column = *cuboid;
    for (int64_t j = local.begin; j < local.end; j++) {
        const int64_t index = axis_global(&stripes[N].axis, stripes[N].part, j);
        column.stripes[M].range =
            range_intersection(stripes[M].range, band_across(&staircase->bands[C], ROWS, index));
        column.stripes[K].range =
            range_intersection(stripes[K].range, band_across(&staircase->bands[B], ROWS, index));
        products += count_face(staircase, &column, A);
    }
    return products;
}
