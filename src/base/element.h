/* The four element types, and scalars of any of them. */
#pragma once

#include "weft.h"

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

weft_scalar element_load(weft_type type, const void *data, int64_t index);

/* Rounds a scalar to the type and makes it element number `index` of the data. */
void element_store(weft_type type, void *data, int64_t index, weft_scalar value);
