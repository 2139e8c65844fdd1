#include "base/element.h"

#include <stddef.h>

const Element elements[ELEMENT_TYPES] = {
    [WEFT_FLOAT32] = {"float32", 4, false, 2},
    [WEFT_FLOAT64] = {"float64", 8, false, 2},
    [WEFT_COMPLEX64] = {"complex64", 8, true, 8},
    [WEFT_COMPLEX128] = {"complex128", 16, true, 8},
};

int weft_type_size(weft_type type) {
    return (unsigned)type < ELEMENT_TYPES ? elements[type].bytes : 0;
}

const char *weft_type_name(weft_type type) {
    return (unsigned)type < ELEMENT_TYPES ? elements[type].name : NULL;
}

weft_scalar element_load(weft_type type, const void *data, int64_t index) {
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

void element_store(weft_type type, void *data, int64_t index, weft_scalar value) {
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
