#include "dense/plan/staircase.h"

#include "dense/plan/tuning.h"

static const Index faces[OPERANDS][2] = {[A] = {M, K}, [B] = {K, N}, [C] = {M, N}};

Staircase staircase_of(const MultiplyProblem *problem, const Schedule *schedule,
                       const Hardware *hardware) {
    Staircase staircase = {.crossed_area = CROSSED_AREA * hardware->threads};
    for (Operand operand = A; operand < OPERANDS; operand++) {
        const Band stored = band_as_stored(&problem->bands[operand]);
        if (!problem->has_mirror[operand]) {
            staircase.bands[operand] =
                problem->transposed[operand] ? band_transposed(&stored) : stored;
        }
    }
    if (staircase.bands[C].is_partial) { /* only C's take room */
        staircase.crossed_area = smaller(staircase.crossed_area,
                                         saturating_product(schedule->tile[M], schedule->tile[N]));
    }
    return staircase;
}

Box box_of_step(const MultiplyProblem *problem, const Schedule *schedule, const MultiplyStep *step,
                const int coordinates[DIRECTIONS]) {
    Box box;
    for (Index index = M; index < DIMENSIONS; index++) {
        box.lines[index] = schedule_stripe(problem, schedule, step, index, coordinates);
    }
    return box;
}

static void face_of(const Box *box, Operand operand, Range ranges[2]) {
    ranges[ROWS] = box->lines[faces[operand][ROWS]].range;
    ranges[COLUMNS] = box->lines[faces[operand][COLUMNS]].range;
}

bool staircase_covers(const Staircase *staircase, const Box *box, Operand operand) {
    Range ranges[2];
    face_of(box, operand, ranges);
    return band_covers(&staircase->bands[operand], ranges);
}

/* False if nothing is left. */
static bool trim(const Staircase *staircase, Box *box) {
    for (Operand operand = A; operand < OPERANDS; operand++) {
        Range ranges[2];
        face_of(box, operand, ranges);
        if (!band_trim(&staircase->bands[operand], ranges)) {
            return false;
        }
        for (int d = ROWS; d <= COLUMNS; d++) {
            Stripe *lines = &box->lines[faces[operand][d]];
            lines->range = ranges[d];
            *lines = stripe_at(&lines->axis, lines->part, stripe_local(lines));
        }
    }
    return box_products(box) > 0;
}

void staircase_visit(const Staircase *staircase, const Box *box, BoxVisitor *visit, void *user) {
    Box halves[2] = {*box};
    if (!trim(staircase, &halves[0])) {
        return;
    }
    halves[1] = halves[0];
    for (Operand operand = A; operand < OPERANDS; operand++) {
        const Index *face = faces[operand];
        const int64_t area = saturating_product(stripe_count(&halves->lines[face[ROWS]]),
                                                stripe_count(&halves->lines[face[COLUMNS]]));
        if (area > staircase->crossed_area && !staircase_covers(staircase, halves, operand)) {
            Range ranges[2];
            face_of(halves, operand, ranges);
            int d = ROWS;
            const int64_t at = band_choose_cut(&staircase->bands[operand], ranges, &d);
            halves[0].lines[face[d]].range.end = halves[1].lines[face[d]].range.begin = at;
            staircase_visit(staircase, &halves[0], visit, user);
            staircase_visit(staircase, &halves[1], visit, user);
            return;
        }
    }
    visit(halves, user);
}

double box_products(const Box *box) {
    return (double)stripe_count(&box->lines[M]) * (double)stripe_count(&box->lines[N]) *
           (double)stripe_count(&box->lines[K]);
}

/* An operand's elements in a box that lie in its band. */
static double count_face(const Staircase *staircase, const Box *box, Operand operand) {
    Axis axes[2][2];
    Overlap overlaps[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Stripe *lines = &box->lines[faces[operand][d]];
        axes[d][SOURCE] = axes[d][TARGET] = lines->axis;
        overlaps[d] = (Overlap){{lines->part, lines->part}, lines->range, stripe_count(lines)};
    }
    return band_count(&staircase->bands[operand], (const Axis(*)[2])axes, overlaps);
}

double staircase_products(const Staircase *staircase, const Box *box) {
    int crossings = 0;
    Operand crossed = A;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        if (!staircase_covers(staircase, box, operand)) {
            crossings++;
            crossed = operand;
        }
    }
    if (crossings <= 1) {
        return crossings == 0 ? box_products(box)
                              : count_face(staircase, box, crossed) *
                                    (double)stripe_count(&box->lines[operand_lacks(crossed)]);
    }
    /* In one column of C, the bands of B and C only narrow the terms and the rows. */
    double products = 0;
    const Stripe *lines = box->lines;
    const Range local = stripe_local(&lines[N]);
    Box column = *box;
    for (int64_t j = local.begin; j < local.end; j++) {
        const int64_t index = axis_global(&lines[N].axis, lines[N].part, j);
        column.lines[M].range =
            range_intersection(lines[M].range, band_across(&staircase->bands[C], ROWS, index));
        column.lines[K].range =
            range_intersection(lines[K].range, band_across(&staircase->bands[B], ROWS, index));
        products += count_face(staircase, &column, A);
    }
    return products;
}
