/* The four element types, and scalars of any of them. */
#pragma once

#include "weft.h"

#include <math.h>
#include <stdbool.h>

enum { ELEMENT_TYPES = 4 };

typedef struct {
    const char *name;
    int bytes;
    bool is_complex;
    int flops; /* per multiply-add */
} Element;

extern const Element elements[ELEMENT_TYPES];

static inline bool scalar_is(weft_scalar scalar, double value) {
    return scalar.real == value && scalar.imaginary == 0;
}

static inline weft_scalar scalar_sum(weft_scalar a, weft_scalar b) {
    return (weft_scalar){a.real + b.real, a.imaginary + b.imaginary};
}

static inline weft_scalar scalar_product(weft_scalar a, weft_scalar b) {
    return (weft_scalar){a.real * b.real - a.imaginary * b.imaginary,
                         a.real * b.imaginary + a.imaginary * b.real};
}

/* It keeps a NaN, and raises no trap. */
static inline double larger_magnitude(double a, double b) {
    return isnan(a) || isgreater(a, b) ? a : b;
}

static inline weft_scalar element_load(weft_type type, const void *data, int64_t index) {
    const float *singles = data;
    switch (type) {
    case WEFT_FLOAT32:
        return weft_real(singles[index]);
    case WEFT_FLOAT64:
        return weft_real(((const double *)data)[index]);
    case WEFT_COMPLEX64:
        return (weft_scalar){singles[2 * index], singles[2 * index + 1]};
    default:
        return ((const weft_scalar *)data)[index];
    }
}

/* Rounds a scalar to the type and makes it element number `index` of the data. */
static inline void element_store(weft_type type, void *data, int64_t index, weft_scalar value) {
    switch (type) {
    case WEFT_FLOAT32:
        ((float *)data)[index] = (float)value.real;
        break;
    case WEFT_FLOAT64:
        ((double *)data)[index] = value.real;
        break;
    case WEFT_COMPLEX64:
        ((float *)data)[2 * index] = (float)value.real;
        ((float *)data)[2 * index + 1] = (float)value.imaginary;
        break;
    case WEFT_COMPLEX128:
        ((weft_scalar *)data)[index] = value;
        break;
    }
}
