#include "sparse/matrix/norms.h"

#include <math.h>

/* Any number of squares in the usual range add up without overflow, and what underflowed beside
 * them is far below their rounding. The scale brings all other elements into that range. */
#define LEAST_USUAL 0x1p-900
#define MOST_USUAL 0x1p900
#define SCALE 0x1p600

static double plain_squares(const weft_sparse *matrix, int row, const Block *block) {
    return backend_squared_norm(&matrix->grid->context->backend, matrix->type, block->values,
                                sparse_block_elements(matrix, row, block->column));
}

static double scaled_squares(const weft_sparse *matrix, int row, const Block *block, double scale) {
    const int64_t count = sparse_block_elements(matrix, row, block->column);
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const weft_scalar value = element_load(matrix->type, block->values, i);
        const weft_scalar scaled = {value.real * scale, value.imaginary * scale};
        sum += scaled.real * scaled.real + scaled.imaginary * scaled.imaginary;
    }
    return sum;
}

void squares_add_block(double squares[SQUARE_RANGES], const weft_sparse *matrix, int row,
                       const Block *block) {
    const double plain = plain_squares(matrix, row, block);
    if (plain < LEAST_USUAL) {
        squares[TINY_SQUARES] += scaled_squares(matrix, row, block, SCALE);
    } else if (plain > MOST_USUAL) {
        squares[HUGE_SQUARES] += scaled_squares(matrix, row, block, 1 / SCALE);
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

bool block_is_below(const weft_sparse *matrix, int row, const Block *block, double norm) {
    if (norm * norm >= LEAST_USUAL && norm * norm <= MOST_USUAL) {
        return plain_squares(matrix, row, block) < norm * norm;
    }
    double squares[SQUARE_RANGES] = {0};
    squares_add_block(squares, matrix, row, block);
    return squares_root(squares) < norm;
}
