#include "io/zeros.h"

#include <math.h>

static double flipped(double part) {
    return part == 0 ? -part : part;
}

static void flip_run(weft_type type, void *values, int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; i++) {
        const weft_scalar value = element_load(type, values, i);
        element_store(type, values, i,
                      (weft_scalar){flipped(value.real), flipped(value.imaginary)});
    }
}

void zeros_flip(AnyMatrix matrix) {
    const weft_matrix *dense = matrix.dense;
    for (int64_t j = 0; dense && j < dense->local[COLUMNS]; j++) {
        flip_run(dense->type, dense->data, j * dense->stride, dense->local[ROWS]);
    }
    for (weft_block block = {0}; matrix.sparse && weft_sparse_next(matrix.sparse, &block);) {
        flip_run(matrix.sparse->type, block.values, 0, (int64_t)block.rows * block.columns);
    }
}

static bool is_negative_zero(double part) {
    return part == 0 && signbit(part);
}

bool zeros_find_addend(weft_type type, weft_scalar value, weft_scalar *addend) {
    weft_scalar element;
    element_store(type, &element, 0, value);
    value = element_load(type, &element, 0);
    const bool real = is_negative_zero(value.real);
    const bool imaginary = is_negative_zero(value.imaginary);
    *addend = (weft_scalar){real ? 0.0 : -0.0, imaginary ? 0.0 : -0.0};
    return real || imaginary;
}
