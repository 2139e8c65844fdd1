/* What the files of entry points share. */
#pragma once

#include "scalapack/call.h"
#include "scalapack/routines.h"

/* Not toupper, which depends on the program's locale. */
static inline char capital(const char *flag) {
    return (char)(*flag >= 'a' && *flag <= 'z' ? *flag - 'a' + 'A' : *flag);
}

#define MATRIX(x) ((MatrixArguments){x, *i##x, *j##x, desc##x})

static inline weft_type real_type(weft_type type) {
    return type == WEFT_COMPLEX64 ? WEFT_FLOAT32 : type == WEFT_COMPLEX128 ? WEFT_FLOAT64 : type;
}

#define DEFINE(routine, KIND, T, function, ...)                                                    \
    void weft_##routine(WEFT_##KIND##_PARAMETERS(T)) {                                             \
        function(__VA_ARGS__);                                                                     \
    }
