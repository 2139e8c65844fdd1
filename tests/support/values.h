/* Elements of any type as complex numbers, for expected values by plain loops. */
#pragma once

#include "weft.h"

#include <complex.h>
#include <stdbool.h>

static inline bool type_is_complex(weft_type type) {
    return type == WEFT_COMPLEX64 || type == WEFT_COMPLEX128;
}

static inline double complex value_get(weft_type type, const void *data, int64_t index) {
    switch (type) {
    case WEFT_FLOAT32:
        return ((const float *)data)[index];
    case WEFT_FLOAT64:
        return ((const double *)data)[index];
    case WEFT_COMPLEX64:
        return ((const float complex *)data)[index];
    default:
        return ((const double complex *)data)[index];
    }
}

static inline void value_set(weft_type type, void *data, int64_t index, double complex value) {
    switch (type) {
    case WEFT_FLOAT32:
        ((float *)data)[index] = (float)creal(value);
        break;
    case WEFT_FLOAT64:
        ((double *)data)[index] = creal(value);
        break;
    case WEFT_COMPLEX64:
        ((float complex *)data)[index] = (float complex)value;
        break;
    default:
        ((double complex *)data)[index] = value;
    }
}

static inline double complex value_of(weft_scalar scalar) {
    return scalar.real + scalar.imaginary * I;
}

/* Per term, for values of about 1. */
static inline double value_tolerance(weft_type type) {
    return type == WEFT_FLOAT32 || type == WEFT_COMPLEX64 ? 1e-6 : 2e-15;
}
