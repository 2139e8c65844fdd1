/* ScaLAPACK's multiply, transposes and redistribution, computed by Weft, under names of their own.
 *
 * Each routine takes the arguments of the ScaLAPACK routine that it is named after, with 32-bit
 * integers and indices from 1. Fortran calls it by the same name. Link libweft_pblas and the
 * program's own ScaLAPACK, which provides BLACS. These rules hold for all of them.
 *
 * Collective  Every rank of the grid calls it, in the same order and with the same global
 *             arguments, from one thread at a time.
 * Ownership   The arrays stay the caller's. What Weft keeps for a grid goes in the next call after
 *             the grid is freed, or when MPI ends.
 * Failure     A wrong argument goes to PB_Cabort with ScaLAPACK's code, which ends the program; if
 *             the program's own PB_Cabort returns, so does the routine, and C is unchanged. A lack
 *             of memory or a wrong WEFT_ variable prints a line and calls Cblacs_abort.
 * Types       A complex value is two floats (c) or doubles (z), the real part first. */
#ifndef WEFT_PBLAS_H
#define WEFT_PBLAS_H

#define WEFT_PBLAS_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */

/* sub(C) = alpha * op(sub(A)) * op(sub(B)) + beta * sub(C), where sub(C) is m x n. */
#define WEFT_GEMM_PARAMETERS(T)                                                                    \
    const char *transa, const char *transb, const int *m, const int *n, const int *k,              \
        const T *alpha, const T *a, const int *ia, const int *ja, const int *desca, const T *b,    \
        const int *ib, const int *jb, const int *descb, const T *beta, T *c, const int *ic,        \
        const int *jc, const int *descc
WEFT_PBLAS_API void weft_psgemm(WEFT_GEMM_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdgemm(WEFT_GEMM_PARAMETERS(double));
WEFT_PBLAS_API void weft_pcgemm(WEFT_GEMM_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzgemm(WEFT_GEMM_PARAMETERS(void));

/* sub(C) = alpha * transpose(sub(A)) + beta * sub(C). p?tranc also conjugates. */
#define WEFT_TRAN_PARAMETERS(T)                                                                    \
    const int *m, const int *n, const T *alpha, const T *a, const int *ia, const int *ja,          \
        const int *desca, const T *beta, T *c, const int *ic, const int *jc, const int *descc
WEFT_PBLAS_API void weft_pstran(WEFT_TRAN_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdtran(WEFT_TRAN_PARAMETERS(double));
WEFT_PBLAS_API void weft_pctranu(WEFT_TRAN_PARAMETERS(void));
WEFT_PBLAS_API void weft_pztranu(WEFT_TRAN_PARAMETERS(void));
WEFT_PBLAS_API void weft_pctranc(WEFT_TRAN_PARAMETERS(void));
WEFT_PBLAS_API void weft_pztranc(WEFT_TRAN_PARAMETERS(void));

/* sub(C) = alpha * op(sub(A)) + beta * sub(C). */
#define WEFT_GEADD_PARAMETERS(T) const char *trans, WEFT_TRAN_PARAMETERS(T)
WEFT_PBLAS_API void weft_psgeadd(WEFT_GEADD_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdgeadd(WEFT_GEADD_PARAMETERS(double));
WEFT_PBLAS_API void weft_pcgeadd(WEFT_GEADD_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzgeadd(WEFT_GEADD_PARAMETERS(void));

/* sub(B) = sub(A), between any two grids. Collective over `context`, which must hold the ranks of
 * both. A rank outside a matrix's grid passes a descriptor whose context is -1. */
#define WEFT_GEMR2D_PARAMETERS(T)                                                                  \
    const int *m, const int *n, const T *a, const int *ia, const int *ja, const int *desca, T *b,  \
        const int *ib, const int *jb, const int *descb, const int *context
WEFT_PBLAS_API void weft_psgemr2d(WEFT_GEMR2D_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdgemr2d(WEFT_GEMR2D_PARAMETERS(double));
WEFT_PBLAS_API void weft_pcgemr2d(WEFT_GEMR2D_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzgemr2d(WEFT_GEMR2D_PARAMETERS(void));

/* The same with integers by value, for C only. */
#define WEFT_C_GEMR2D_PARAMETERS(T)                                                                \
    int m, int n, const T *a, int ia, int ja, const int *desca, T *b, int ib, int jb,              \
        const int *descb, int context
WEFT_PBLAS_API void weft_Cpsgemr2d(WEFT_C_GEMR2D_PARAMETERS(float));
WEFT_PBLAS_API void weft_Cpdgemr2d(WEFT_C_GEMR2D_PARAMETERS(double));
WEFT_PBLAS_API void weft_Cpcgemr2d(WEFT_C_GEMR2D_PARAMETERS(void));
WEFT_PBLAS_API void weft_Cpzgemr2d(WEFT_C_GEMR2D_PARAMETERS(void));

/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __cplusplus
}
#endif

#endif
