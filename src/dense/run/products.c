#include "dense/run/products.h"

#include "base/element.h"

/* An operand's stored rows and columns in a part of the cuboid, and where they lie. */
static Place locate(const Products *products, const Cuboid *part, Operand operand,
                    Stripe stripes[2]) {
    const Multiply *multiply = products->multiply;
    Place place = products->panels[operand];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Index index = operand_index(&multiply->problem, operand, d);
        stripes[d] = part->stripes[index];
        const int64_t first = stripe_local(&stripes[d]).begin;
        const int64_t skipped = first - stripe_local(&products->cuboid.stripes[index]).begin;
        place.data +=
            skipped * (d == ROWS ? 1 : place.stride) * elements[multiply->problem.type].bytes;
        place.numberings[d] = (Numbering){.origin = first};
    }
    return place;
}

static void scale(const Products *products, const Cuboid *part, Operand operand, const Band *band,
                  weft_scalar factor) {
    Stripe stripes[2];
    const Place place = locate(products, part, operand, stripes);
    local_copy_band(products->context, products->multiply->problem.type, stripes, band, &place,
                    &place, &(Update){.alpha = factor});
}

static bool is_finite(const Products *products, const Cuboid *part, Operand input) {
    Stripe stripes[2];
    const Place place = locate(products, part, input, stripes);
    return backend_is_finite(&products->context->backend, products->multiply->problem.type,
                             place.data, stripe_count(&stripes[ROWS]),
                             stripe_count(&stripes[COLUMNS]), place.stride);
}

bool products_fill_with_zeros(const Products *products, const Cuboid *part) {
    bool has_zeros[2];
    for (Operand input = A; input <= B; input++) {
        has_zeros[input] = !staircase_covers(&products->staircase, part, input);
        if (has_zeros[input]) {
            const Band outside = band_complement(&products->multiply->problem.bands[input]);
            scale(products, part, input, &outside, weft_real(0));
        }
    }
    return (!has_zeros[A] || is_finite(products, part, B)) &&
           (!has_zeros[B] || is_finite(products, part, A));
}

typedef struct {
    const Products *products;
    weft_scalar beta;
} Running;

/* BLAS would write both triangles, so a cuboid that C's diagonal crosses is computed aside. */
static void multiply_cuboid(const Cuboid *cuboid, void *user) {
    const Running *running = user;
    const Products *products = running->products;
    const Staircase *staircase = &products->staircase;
    if (!products_fill_with_zeros(products, cuboid)) {
        Staircase exact = *staircase;
        exact.crossed_area = 0;
        staircase_visit(&exact, cuboid, multiply_cuboid, user);
        return;
    }
    Stripe stripes[2];
    Place places[OPERANDS];
    for (Operand operand = A; operand < OPERANDS; operand++) {
        places[operand] = locate(products, cuboid, operand, stripes);
    }
    const int64_t sizes[DIMENSIONS] = {stripe_count(&cuboid->stripes[M]),
                                       stripe_count(&cuboid->stripes[N]),
                                       stripe_count(&cuboid->stripes[K])};
    const Place target = places[C];
    const bool is_aside = !staircase_covers(staircase, cuboid, C);
    if (is_aside) {
        places[C].data = products->crossed_memory;
        places[C].stride = sizes[M];
    }
    const GemmTask task =
        multiply_task(products->multiply, places, sizes, is_aside ? weft_real(0) : running->beta);
    products->multiplier(&task, staircase_products(staircase, cuboid), products->user);
    if (is_aside) {
        local_copy_band(products->context, task.type, stripes, &staircase->bands[C], &places[C],
                        &target, &(Update){weft_real(1), .beta = running->beta});
    }
}

void products_run(const Products *products, weft_scalar beta) {
    /* With a triangular input, an element of C may lie in several cuboids, or in none. */
    const Band *bands = products->staircase.bands;
    if ((bands[A].is_partial || bands[B].is_partial) && !scalar_is(beta, 1)) {
        scale(products, &products->cuboid, C, &bands[C], beta);
        beta = weft_real(1);
    }
    staircase_visit(&products->staircase, &products->cuboid, multiply_cuboid,
                    &(Running){products, beta});
}
