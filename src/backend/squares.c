#include "backend/squares.h"

#include "base/element.h"

#include <math.h>

/* It brings all other elements into the usual range. */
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

void squares_add(double squares[SQUARE_RANGES], const Backend *backend, weft_type type,
                 const void *values, int64_t count) {
    const double plain = backend_squared_norm(backend, type, values, count);
    if (plain < LEAST_USUAL_SQUARE) {
        squares[TINY_SQUARES] += backend_largest(backend, type, values, count) > 0
                                     ? scaled_squares(type, values, count, SCALE)
                                     : 0;
    } else if (plain > MOST_USUAL_SQUARE) {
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
