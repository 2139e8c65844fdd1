#include "sparse/matrix/norms.h"

#include "backend/squares.h"

#include <math.h>

/* A square that underflows even in double stays 0. No two finite floats could lift it to a
 * threshold, and with an infinite one the test gives NaN, which keeps the product. */
float norm_of(const Backend *backend, weft_type type, const void *values, int64_t count) {
    return fabsf(filter_factor(backend_squared_norm(backend, type, values, count)));
}

bool norm_is_below(const weft_sparse *matrix, const void *values, int64_t count, double norm) {
    const Backend *backend = &matrix->grid->context->backend;
    if (norm * norm >= LEAST_USUAL_SQUARE && norm * norm <= MOST_USUAL_SQUARE) {
        return backend_squared_norm(backend, matrix->type, values, count) < norm * norm;
    }
    double squares[SQUARE_RANGES] = {0};
    squares_add(squares, backend, matrix->type, values, count);
    return squares_root(squares) < norm;
}
