/* The arguments of each kind of routine, for forwarding one name to another. */
#pragma once

#include "dropin/families.h"
#include "weft_pblas.h"

#define GEMM_ARGUMENTS                                                                             \
    transa, transb, m, n, k, alpha, a, ia, ja, desca, b, ib, jb, descb, beta, c, ic, jc, descc
#define TRAN_ARGUMENTS m, n, alpha, a, ia, ja, desca, beta, c, ic, jc, descc
#define GEADD_ARGUMENTS trans, TRAN_ARGUMENTS
#define GEMR2D_ARGUMENTS m, n, a, ia, ja, desca, b, ib, jb, descb, context
#define C_GEMR2D_ARGUMENTS GEMR2D_ARGUMENTS
