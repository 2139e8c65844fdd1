/* The list of routines, and the means to forward one name to another. */
#pragma once

#include "weft_pblas.h"

#define GEMM_ARGUMENTS                                                                             \
    transa, transb, m, n, k, alpha, a, ia, ja, desca, b, ib, jb, descb, beta, c, ic, jc, descc
#define TRAN_ARGUMENTS m, n, alpha, a, ia, ja, desca, beta, c, ic, jc, descc
#define GEADD_ARGUMENTS trans, TRAN_ARGUMENTS
#define GEMR2D_ARGUMENTS m, n, a, ia, ja, desca, b, ib, jb, descb, context
#define C_GEMR2D_ARGUMENTS GEMR2D_ARGUMENTS

/* Defines the function `name`, which calls weft_`routine`. */
#define FORWARD(name, routine, KIND, T)                                                            \
    WEFT_PBLAS_API void name(WEFT_##KIND##_PARAMETERS(T)) {                                        \
        weft_##routine(KIND##_ARGUMENTS);                                                          \
    }

// clang-format off
#define FOR_EACH_TYPE(X, prefix, suffix, KIND)                                                     \
    X(prefix##s##suffix, KIND, float) X(prefix##d##suffix, KIND, double)                           \
    X(prefix##c##suffix, KIND, void) X(prefix##z##suffix, KIND, void)

#define FOR_EACH_FORTRAN_ROUTINE(X)                                                                \
    FOR_EACH_TYPE(X, p, gemm, GEMM)                                                                \
    FOR_EACH_TYPE(X, p, geadd, GEADD)                                                              \
    FOR_EACH_TYPE(X, p, gemr2d, GEMR2D)                                                            \
    X(pstran, TRAN, float) X(pdtran, TRAN, double)                                                 \
    X(pctranu, TRAN, void) X(pztranu, TRAN, void)                                                  \
    X(pctranc, TRAN, void) X(pztranc, TRAN, void)
// clang-format on
