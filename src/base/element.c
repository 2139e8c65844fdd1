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
