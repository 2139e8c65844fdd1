#include "sparse/matrix/norms.h"

#include <math.h>

/* Any number of squares in the usual range add up without overflow, and what underflowed beside
 * them is far below their rounding. The scale brings all other elements into that range. */
#define LEAST_USUAL 0x1p-900
#define MOST_USUAL 0x1p900
#define SCALE 0x1p600

static double scaled_squares(weft_type type, const void *values, int64_t count, double scale) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const weft_scalar value = element_load(type, values, i);
        const weft_scalar scaled = {value.real * scale, value.imaginary * scale};
        sum += scaled.real * scaled.real + scaled.imaginary * scaled.imaginary;
    }
    return sum;
}

void squares_add(double squares[SQUARE_RANGES], const weft_sparse *matrix, const void *values,
                 int64_t count) {
    const weft_type type = matrix->type;
    const double plain = backend_squared_norm(&matrix->grid->context->backend, type, values, count);
    if (plain < LEAST_USUAL) {
        squares[TINY_SQUARES] += scaled_squares(type, values, count, SCALE);
    } else if (plain > MOST_USUAL) {
        squares[HUGE_SQUARES] += scaled_squares(type, values, count, 1 / SCALE);
    } else {
        squares[USUAL_SQUARES] += plain;
    }
}

/* hypot would let an infinity hide a NaN. */
double squares_root(const double squares[SQUARE_RANGES]) {
    const double usual = sqrt(squares[USUAL_SQUARES]);
    return isnan(usual) ? usual
                        : hypot(hypot(usual, sqrt(squares[TINY_SQUARES]) / SCALE),
                                sqrt(squares[HUGE_SQUARES]) * SCALE);
}

/* A square that underflows even in double stays 0. No two finite floats could lift it to a
 * threshold, and with an infinite one the test gives NaN, which keeps the product. */
float norm_of(const Backend *backend, weft_type type, const void *values, int64_t count) {
    return fabsf(filter_factor(backend_squared_norm(backend, type, values, count)));
}

bool norm_is_below(const weft_sparse *matrix, const void *values, int64_t count, double norm) {
    const Backend *backend = &matrix->grid->context->backend;
    if (norm * norm >= LEAST_USUAL && norm * norm <= MOST_USUAL) {
        return backend_squared_norm(backend, matrix->type, values, count) < norm * norm;
    }
    double squares[SQUARE_RANGES] = {0};
    squares_add(squares, matrix, values, count);
    return squares_root(squares) < norm;
}
