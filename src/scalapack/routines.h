/* The arguments of each kind of routine, for forwarding one name to another. */
#pragma once

#include "dropin/families.h"
#include "weft_pblas.h"

#define GEMM_ARGUMENTS                                                                             \
    transa, transb, m, n, k, alpha, a, ia, ja, desca, b, ib, jb, descb, beta, c, ic, jc, descc
#define TRAN_ARGUMENTS m, n, alpha, a, ia, ja, desca, beta, c, ic, jc, descc
#define GEADD_ARGUMENTS trans, TRAN_ARGUMENTS
#define GEMR2D_ARGUMENTS m, n, a, ia, ja, desca, b, ib, jb, descb, context
#define SYMM_ARGUMENTS                                                                             \
    side, uplo, m, n, alpha, a, ia, ja, desca, b, ib, jb, descb, beta, c, ic, jc, descc
#define SYRK_ARGUMENTS uplo, trans, n, k, alpha, a, ia, ja, desca, beta, c, ic, jc, descc
#define SYR2K_ARGUMENTS                                                                            \
    uplo, trans, n, k, alpha, a, ia, ja, desca, b, ib, jb, descb, beta, c, ic, jc, descc
#define TRMM_ARGUMENTS side, uplo, transa, diag, m, n, alpha, a, ia, ja, desca, b, ib, jb, descb
#define TRADD_ARGUMENTS uplo, GEADD_ARGUMENTS
#define TRMR2D_ARGUMENTS uplo, diag, GEMR2D_ARGUMENTS
#define LAUUM_ARGUMENTS uplo, n, a, ia, ja, desca
#define POTRF_ARGUMENTS LAUUM_ARGUMENTS, info
#define POTRS_ARGUMENTS uplo, n, nrhs, a, ia, ja, desca, b, ib, jb, descb, info
#define TRTRI_ARGUMENTS uplo, diag, n, a, ia, ja, desca, info
#define REDUCTION_ARGUMENTS ibtype, uplo, n, a, ia, ja, desca, b, ib, jb, descb, scale
#define SYGST_ARGUMENTS REDUCTION_ARGUMENTS, info
#define SYNGST_ARGUMENTS REDUCTION_ARGUMENTS, work, lwork, info

/* The matrices that each kind only reads, with their places among its matrices. */
#define GEMM_INPUTS(X) X(a, 0) X(b, 1)
#define SYMM_INPUTS GEMM_INPUTS
#define SYR2K_INPUTS GEMM_INPUTS
#define TRAN_INPUTS(X) X(a, 0)
#define GEADD_INPUTS TRAN_INPUTS
#define TRADD_INPUTS TRAN_INPUTS
#define SYRK_INPUTS TRAN_INPUTS
#define TRMM_INPUTS TRAN_INPUTS
#define POTRS_INPUTS TRAN_INPUTS
#define GEMR2D_INPUTS TRAN_INPUTS
#define TRMR2D_INPUTS TRAN_INPUTS
#define SYGST_INPUTS(X) X(b, 1)
#define SYNGST_INPUTS SYGST_INPUTS
#define LAUUM_INPUTS(X)
#define POTRF_INPUTS(X)
#define TRTRI_INPUTS(X)
