#include "dense/run/products.h"

#include "base/element.h"

/* An operand's stored rows and columns in a part of the box, and where they lie. */
static Place locate(const Products *products, const Box *part, Operand operand, Stripe lines[2]) {
    const Multiply *multiply = products->multiply;
    Place place = products->panels[operand];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Index index = operand_index(&multiply->problem, operand, d);
        lines[d] = part->lines[index];
        const int64_t first = stripe_local(&lines[d]).begin;
        const int64_t skipped = first - stripe_local(&products->box.lines[index]).begin;
        place.data +=
            skipped * (d == ROWS ? 1 : place.stride) * elements[multiply->problem.type].bytes;
        place.numberings[d] = (Numbering){.origin = first};
    }
    return place;
}

static void scale(const Products *products, const Box *part, Operand operand, const Band *band,
                  weft_scalar factor) {
    Stripe lines[2];
    const Place place = locate(products, part, operand, lines);
    local_copy_band(products->context, products->multiply->problem.type, lines, band, &place,
                    &place, &(Update){.alpha = factor});
}

static bool is_finite(const Products *products, const Box *part, Operand input) {
    Stripe lines[2];
    const Place place = locate(products, part, input, lines);
    return backend_is_finite(&products->context->backend, products->multiply->problem.type,
                             place.data, stripe_count(&lines[ROWS]), stripe_count(&lines[COLUMNS]),
                             place.stride);
}

bool products_fill_with_zeros(const Products *products, const Box *part) {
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

/* BLAS would write both triangles, so a box that C's diagonal crosses is computed aside. */
static void multiply_box(const Box *box, void *user) {
    const Running *running = user;
    const Products *products = running->products;
    const Staircase *staircase = &products->staircase;
    if (!products_fill_with_zeros(products, box)) {
        Staircase exact = *staircase;
        exact.crossed_area = 0;
        staircase_visit(&exact, box, multiply_box, user);
        return;
    }
    Stripe lines[2];
    Place places[OPERANDS];
    for (Operand operand = A; operand < OPERANDS; operand++) {
        places[operand] = locate(products, box, operand, lines);
    }
    const int64_t sizes[DIMENSIONS] = {stripe_count(&box->lines[M]), stripe_count(&box->lines[N]),
                                       stripe_count(&box->lines[K])};
    const Place target = places[C];
    const bool is_aside = !staircase_covers(staircase, box, C);
    if (is_aside) {
        places[C].data = products->crossed_memory;
        places[C].stride = sizes[M];
    }
    const GemmTask task =
        multiply_task(products->multiply, places, sizes, is_aside ? weft_real(0) : running->beta);
    products->multiplier(&task, staircase_products(staircase, box), products->user);
    if (is_aside) {
        local_copy_band(products->context, task.type, lines, &staircase->bands[C], &places[C],
                        &target, &(Update){weft_real(1), .beta = running->beta});
    }
}

void products_run(const Products *products, weft_scalar beta) {
    /* With a triangular input, an element of C may lie in several boxes, or in none. */
    const Band *bands = products->staircase.bands;
    if ((bands[A].is_partial || bands[B].is_partial) && !scalar_is(beta, 1)) {
        scale(products, &products->box, C, &bands[C], beta);
        beta = weft_real(1);
    }
    staircase_visit(&products->staircase, &products->box, multiply_box, &(Running){products, beta});
}
