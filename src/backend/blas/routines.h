/* Finding the routines of the BLAS that this process is to use. */
#pragma once

#include "weft.h"

#include <stdbool.h>
#include <stddef.h>

/* BLAS takes integers by address. Where the low half of a long one comes first, that suits a BLAS
 * with either width, and a program may bring either. */
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
typedef int64_t BlasInteger;
#else
typedef int BlasInteger;
#endif

/* Fortran passes the lengths of texts after the other arguments. */
typedef void BlasGemm(const char *op_a, const char *op_b, const BlasInteger *m,
                      const BlasInteger *n, const BlasInteger *k, const void *alpha, const void *a,
                      const BlasInteger *a_stride, const void *b, const BlasInteger *b_stride,
                      const void *beta, void *c, const BlasInteger *c_stride, size_t op_a_length,
                      size_t op_b_length);

enum { BLAS_TYPES = WEFT_COMPLEX128 + 1 };

typedef struct {
    BlasGemm *gemm[BLAS_TYPES];
} BlasRoutines;

/* Through a handle for dlsym. False unless all are there. */
bool routines_look_up(void *scope, BlasRoutines *routines);

/* Those that the program, or a ScaLAPACK that it has opened, calls. False if it has none. */
bool routines_of_host(BlasRoutines *routines);

/* Those that Weft was built with. linked.c has this for the static library, and module.c for the
 * shared one. */
weft_status routines_of_build(BlasRoutines *routines);
