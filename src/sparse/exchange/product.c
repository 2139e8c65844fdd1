#include "sparse/exchange/product.h"

SparseStep product_step(const Product *product, int64_t number, bool has_values) {
    SparseStep step = {.shift = (int)(number % product->layers.shifts), .has_values = has_values};
    number /= product->layers.shifts;
    for (int d = SUMMED; d >= ROWS; d--) {
        step.windows[d] = (int)(number % product->cuts.windows[d]);
        number /= product->cuts.windows[d];
    }
    return step;
}

Range product_window(const Product *product, int dimension, int window) {
    const IndexSet *live = &product->live[dimension];
    const int64_t span = product->cuts.spans[dimension];
    return (Range){index_set_member(live, window * span),
                   index_set_member(live, smaller((window + 1) * span, live->count) - 1) + 1};
}

Range product_own_window(const Product *product, int dimension, int window) {
    const Range range = product_window(product, dimension, window);
    const Blocking *blocking = product->blockings[dimension];
    const IndexSet *own = &product->own[dimension];
    return (Range){index_set_number(own, blocking_own_before(blocking, range.begin)),
                   index_set_number(own, blocking_own_before(blocking, range.end))};
}

static int class_in_shift(const Product *product, int shift) {
    const Layers *layers = &product->layers;
    const int *position = product->c->grid->position;
    const int phase =
        position[ROWS] / layers->tile[ROWS] + position[COLUMNS] / layers->tile[COLUMNS] + shift;
    return product->layer + phase % layers->shifts * layers->count;
}

static Range numbers_in(const Product *product, int dimension, int window, int shift) {
    if (product->layer < 0) {
        return (Range){0, 0};
    }
    if (dimension != SUMMED) {
        return product_own_window(product, dimension, window);
    }
    const Range range = product_window(product, SUMMED, window);
    const int fine_class = class_in_shift(product, shift);
    return (Range){classes_before(&product->classes, fine_class, range.begin),
                   classes_before(&product->classes, fine_class, range.end)};
}

Scope product_scope(const Product *product, const SparseStep *step) {
    Scope scope = {.fine_class = product->layer < 0 ? 0 : class_in_shift(product, step->shift)};
    for (int d = ROWS; d <= SUMMED; d++) {
        const Range numbers = numbers_in(product, d, step->windows[d], step->shift);
        scope.first[d] = (int)numbers.begin;
        scope.count[d] = (int)(numbers.end - numbers.begin);
    }
    return scope;
}

int product_widest_scope(const Product *product, int dimension) {
    int64_t most = 0;
    for (int window = 0; window < product->cuts.windows[dimension]; window++) {
        for (int shift = 0; shift < (dimension == SUMMED ? product->layers.shifts : 1); shift++) {
            const Range numbers = numbers_in(product, dimension, window, shift);
            most = larger(most, numbers.end - numbers.begin);
        }
    }
    return (int)most;
}
