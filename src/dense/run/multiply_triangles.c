/* The products of a step whose operands have triangles. */
#include "base/element.h"
#include "dense/run/multiply_steps.h"

/* An operand's stored rows and columns in a part of the cuboid, and where they lie. */
static Place locate(const MultiplyRun *run, const Cuboid *part, Operand operand,
                    Stripe stripes[2]) {
    const Multiply *multiply = run->multiply;
    Place place = run->panels[operand];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Index index = operand_index(&multiply->problem, operand, d);
        stripes[d] = part->stripes[index];
        const int64_t first = stripe_local(&stripes[d]).begin;
        const int64_t skipped = first - stripe_local(&run->cuboid.stripes[index]).begin;
        place.data +=
            skipped * (d == ROWS ? 1 : place.stride) * elements[multiply->problem.type].bytes;
        place.numberings[d] = (Numbering){.origin = first};
    }
    return place;
}

static void scale(const MultiplyRun *run, const Cuboid *part, Operand operand, const Band *band,
                  weft_scalar factor) {
    Stripe stripes[2];
    const Place place = locate(run, part, operand, stripes);
    local_copy_band(run->context, run->multiply->problem.type, stripes, band, &place, &place,
                    &(Update){.alpha = factor});
}

static bool is_finite(const MultiplyRun *run, const Cuboid *part, Operand input) {
    Stripe stripes[2];
    const Place place = locate(run, part, input, stripes);
    return backend_is_finite(&run->context->backend, run->multiply->problem.type, place.data,
                             stripe_count(&stripes[ROWS]), stripe_count(&stripes[COLUMNS]),
                             place.stride);
}

bool multiply_fill_with_zeros(const MultiplyRun *run, const Cuboid *part) {
    bool has_zeros[2];
    for (Operand input = A; input <= B; input++) {
        has_zeros[input] = !staircase_covers(&run->staircase, part, input);
        if (has_zeros[input]) {
            const Band outside = band_complement(&run->multiply->problem.bands[input]);
            scale(run, part, input, &outside, weft_real(0));
        }
    }
    return (!has_zeros[A] || is_finite(run, part, B)) && (!has_zeros[B] || is_finite(run, part, A));
}

/* BLAS would write both triangles, so a cuboid that C's diagonal crosses is computed aside. */
static void multiply_cuboid(const Cuboid *cuboid, void *user) {
    MultiplyRun *run = user;
    const Staircase *staircase = &run->staircase;
    if (!multiply_fill_with_zeros(run, cuboid)) {
        Staircase exact = *staircase;
        exact.crossed_area = 0;
        staircase_visit(&exact, cuboid, multiply_cuboid, user);
        return;
    }
    Stripe stripes[2];
    Place places[OPERANDS];
    for (Operand operand = A; operand < OPERANDS; operand++) {
        places[operand] = locate(run, cuboid, operand, stripes);
    }
    const int64_t sizes[DIMENSIONS] = {stripe_count(&cuboid->stripes[M]),
                                       stripe_count(&cuboid->stripes[N]),
                                       stripe_count(&cuboid->stripes[K])};
    const Place target = places[C];
    const bool is_aside = !staircase_covers(staircase, cuboid, C);
    if (is_aside) {
        places[C].data = run->crossed_memory;
        places[C].stride = sizes[M];
    }
    const GemmTask task =
        multiply_task(run->multiply, places, sizes, is_aside ? weft_real(0) : run->panel_beta);
    local_gemm(run->context, &task, staircase_products(staircase, cuboid), &run->planes);
    if (is_aside) {
        local_copy_band(run->context, task.type, stripes, &staircase->bands[C], &places[C], &target,
                        &(Update){weft_real(1), .beta = run->panel_beta});
    }
}

void multiply_triangles(MultiplyRun *run) {
    /* With a triangular input, an element of C may lie in several cuboids, or in none. */
    const Band *bands = run->staircase.bands;
    if ((bands[A].is_partial || bands[B].is_partial) && !scalar_is(run->panel_beta, 1)) {
        scale(run, &run->cuboid, C, &bands[C], run->panel_beta);
        run->panel_beta = weft_real(1);
    }
    staircase_visit(&run->staircase, &run->cuboid, multiply_cuboid, run);
}
