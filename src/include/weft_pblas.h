/* ScaLAPACK's level 3, redistributions and Cholesky family, computed by Weft, under names of their
 * own.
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

#include <stdint.h>

/* Only the build of libweft_scalapack64 sets these otherwise. */
#ifndef WEFT_INT
#define WEFT_INT int
#define WEFT_PBLAS_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */

/* sub(C) = alpha * op(sub(A)) * op(sub(B)) + beta * sub(C), where sub(C) is m x n. */
#define WEFT_GEMM_PARAMETERS(T)                                                                    \
    const char *transa, const char *transb, const WEFT_INT *m, const WEFT_INT *n,                  \
        const WEFT_INT *k, const T *alpha, const T *a, const WEFT_INT *ia, const WEFT_INT *ja,     \
        const WEFT_INT *desca, const T *b, const WEFT_INT *ib, const WEFT_INT *jb,                 \
        const WEFT_INT *descb, const T *beta, T *c, const WEFT_INT *ic, const WEFT_INT *jc,        \
        const WEFT_INT *descc
WEFT_PBLAS_API void weft_psgemm(WEFT_GEMM_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdgemm(WEFT_GEMM_PARAMETERS(double));
WEFT_PBLAS_API void weft_pcgemm(WEFT_GEMM_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzgemm(WEFT_GEMM_PARAMETERS(void));

/* sub(C) = alpha * transpose(sub(A)) + beta * sub(C). p?tranc also conjugates. */
#define WEFT_TRAN_PARAMETERS(T)                                                                    \
    const WEFT_INT *m, const WEFT_INT *n, const T *alpha, const T *a, const WEFT_INT *ia,          \
        const WEFT_INT *ja, const WEFT_INT *desca, const T *beta, T *c, const WEFT_INT *ic,        \
        const WEFT_INT *jc, const WEFT_INT *descc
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
    const WEFT_INT *m, const WEFT_INT *n, const T *a, const WEFT_INT *ia, const WEFT_INT *ja,      \
        const WEFT_INT *desca, T *b, const WEFT_INT *ib, const WEFT_INT *jb,                       \
        const WEFT_INT *descb, const WEFT_INT *context
WEFT_PBLAS_API void weft_psgemr2d(WEFT_GEMR2D_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdgemr2d(WEFT_GEMR2D_PARAMETERS(double));
WEFT_PBLAS_API void weft_pcgemr2d(WEFT_GEMR2D_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzgemr2d(WEFT_GEMR2D_PARAMETERS(void));

/* The same with integers by value, for C only. */
#define WEFT_C_GEMR2D_PARAMETERS(T)                                                                \
    WEFT_INT m, WEFT_INT n, const T *a, WEFT_INT ia, WEFT_INT ja, const WEFT_INT *desca, T *b,     \
        WEFT_INT ib, WEFT_INT jb, const WEFT_INT *descb, WEFT_INT context
WEFT_PBLAS_API void weft_Cpsgemr2d(WEFT_C_GEMR2D_PARAMETERS(float));
WEFT_PBLAS_API void weft_Cpdgemr2d(WEFT_C_GEMR2D_PARAMETERS(double));
WEFT_PBLAS_API void weft_Cpcgemr2d(WEFT_C_GEMR2D_PARAMETERS(void));
WEFT_PBLAS_API void weft_Cpzgemr2d(WEFT_C_GEMR2D_PARAMETERS(void));

/* The routines below use only the triangle that `uplo` names. */

/* p?gemm with a symmetric or Hermitian sub(A), on either side of sub(B). */
#define WEFT_SYMM_PARAMETERS(T)                                                                    \
    const char *side, const char *uplo, const WEFT_INT *m, const WEFT_INT *n, const T *alpha,      \
        const T *a, const WEFT_INT *ia, const WEFT_INT *ja, const WEFT_INT *desca, const T *b,     \
        const WEFT_INT *ib, const WEFT_INT *jb, const WEFT_INT *descb, const T *beta, T *c,        \
        const WEFT_INT *ic, const WEFT_INT *jc, const WEFT_INT *descc
WEFT_PBLAS_API void weft_pssymm(WEFT_SYMM_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdsymm(WEFT_SYMM_PARAMETERS(double));
WEFT_PBLAS_API void weft_pcsymm(WEFT_SYMM_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzsymm(WEFT_SYMM_PARAMETERS(void));
WEFT_PBLAS_API void weft_pchemm(WEFT_SYMM_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzhemm(WEFT_SYMM_PARAMETERS(void));

/* sub(C) = alpha * sub(A) * transpose(sub(A)) + beta * sub(C), or with the transpose first. p?herk
 * also conjugates, and its alpha and beta are real. */
#define WEFT_SYRK_PARAMETERS(T)                                                                    \
    const char *uplo, const char *trans, const WEFT_INT *n, const WEFT_INT *k, const T *alpha,     \
        const T *a, const WEFT_INT *ia, const WEFT_INT *ja, const WEFT_INT *desca, const T *beta,  \
        T *c, const WEFT_INT *ic, const WEFT_INT *jc, const WEFT_INT *descc
WEFT_PBLAS_API void weft_pssyrk(WEFT_SYRK_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdsyrk(WEFT_SYRK_PARAMETERS(double));
WEFT_PBLAS_API void weft_pcsyrk(WEFT_SYRK_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzsyrk(WEFT_SYRK_PARAMETERS(void));
WEFT_PBLAS_API void weft_pcherk(WEFT_SYRK_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzherk(WEFT_SYRK_PARAMETERS(void));

/* Likewise with the sum of the products of A with B and of B with A. The beta of p?her2k is real.
 */
#define WEFT_SYR2K_PARAMETERS(T)                                                                   \
    const char *uplo, const char *trans, const WEFT_INT *n, const WEFT_INT *k, const T *alpha,     \
        const T *a, const WEFT_INT *ia, const WEFT_INT *ja, const WEFT_INT *desca, const T *b,     \
        const WEFT_INT *ib, const WEFT_INT *jb, const WEFT_INT *descb, const T *beta, T *c,        \
        const WEFT_INT *ic, const WEFT_INT *jc, const WEFT_INT *descc
WEFT_PBLAS_API void weft_pssyr2k(WEFT_SYR2K_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdsyr2k(WEFT_SYR2K_PARAMETERS(double));
WEFT_PBLAS_API void weft_pcsyr2k(WEFT_SYR2K_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzsyr2k(WEFT_SYR2K_PARAMETERS(void));
WEFT_PBLAS_API void weft_pcher2k(WEFT_SYR2K_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzher2k(WEFT_SYR2K_PARAMETERS(void));

/* sub(B) = alpha * op(sub(A)) * sub(B), or with sub(B) first. p?trsm takes the inverse. */
#define WEFT_TRMM_PARAMETERS(T)                                                                    \
    const char *side, const char *uplo, const char *transa, const char *diag, const WEFT_INT *m,   \
        const WEFT_INT *n, const T *alpha, const T *a, const WEFT_INT *ia, const WEFT_INT *ja,     \
        const WEFT_INT *desca, T *b, const WEFT_INT *ib, const WEFT_INT *jb, const WEFT_INT *descb
WEFT_PBLAS_API void weft_pstrmm(WEFT_TRMM_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdtrmm(WEFT_TRMM_PARAMETERS(double));
WEFT_PBLAS_API void weft_pctrmm(WEFT_TRMM_PARAMETERS(void));
WEFT_PBLAS_API void weft_pztrmm(WEFT_TRMM_PARAMETERS(void));
WEFT_PBLAS_API void weft_pstrsm(WEFT_TRMM_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdtrsm(WEFT_TRMM_PARAMETERS(double));
WEFT_PBLAS_API void weft_pctrsm(WEFT_TRMM_PARAMETERS(void));
WEFT_PBLAS_API void weft_pztrsm(WEFT_TRMM_PARAMETERS(void));

/* p?geadd into a trapezoid of sub(C), whose diagonal starts at its first element. */
#define WEFT_TRADD_PARAMETERS(T) const char *uplo, WEFT_GEADD_PARAMETERS(T)
WEFT_PBLAS_API void weft_pstradd(WEFT_TRADD_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdtradd(WEFT_TRADD_PARAMETERS(double));
WEFT_PBLAS_API void weft_pctradd(WEFT_TRADD_PARAMETERS(void));
WEFT_PBLAS_API void weft_pztradd(WEFT_TRADD_PARAMETERS(void));

/* p?gemr2d of a trapezoid that has at least half of sub(A). With `diag` U it lacks the diagonal. */
#define WEFT_TRMR2D_PARAMETERS(T) const char *uplo, const char *diag, WEFT_GEMR2D_PARAMETERS(T)
WEFT_PBLAS_API void weft_pstrmr2d(WEFT_TRMR2D_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdtrmr2d(WEFT_TRMR2D_PARAMETERS(double));
WEFT_PBLAS_API void weft_pctrmr2d(WEFT_TRMR2D_PARAMETERS(void));
WEFT_PBLAS_API void weft_pztrmr2d(WEFT_TRMR2D_PARAMETERS(void));

#define WEFT_C_TRMR2D_PARAMETERS(T) const char *uplo, const char *diag, WEFT_C_GEMR2D_PARAMETERS(T)
WEFT_PBLAS_API void weft_Cpstrmr2d(WEFT_C_TRMR2D_PARAMETERS(float));
WEFT_PBLAS_API void weft_Cpdtrmr2d(WEFT_C_TRMR2D_PARAMETERS(double));
WEFT_PBLAS_API void weft_Cpctrmr2d(WEFT_C_TRMR2D_PARAMETERS(void));
WEFT_PBLAS_API void weft_Cpztrmr2d(WEFT_C_TRMR2D_PARAMETERS(void));

/* The Cholesky family. But for p?lauum, these report a wrong argument through PXERBLA and return
 * with a negative `info`. A positive one is the row, from 1, of a pivot that is not positive or of
 * a zero on the diagonal. */

/* sub(A) = L^H L, or U U^H. */
#define WEFT_LAUUM_PARAMETERS(T)                                                                   \
    const char *uplo, const WEFT_INT *n, T *a, const WEFT_INT *ia, const WEFT_INT *ja,             \
        const WEFT_INT *desca
WEFT_PBLAS_API void weft_pslauum(WEFT_LAUUM_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdlauum(WEFT_LAUUM_PARAMETERS(double));
WEFT_PBLAS_API void weft_pclauum(WEFT_LAUUM_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzlauum(WEFT_LAUUM_PARAMETERS(void));

/* p?potrf factors sub(A), and p?potri turns its factor into its inverse. */
#define WEFT_POTRF_PARAMETERS(T) WEFT_LAUUM_PARAMETERS(T), WEFT_INT *info
WEFT_PBLAS_API void weft_pspotrf(WEFT_POTRF_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdpotrf(WEFT_POTRF_PARAMETERS(double));
WEFT_PBLAS_API void weft_pcpotrf(WEFT_POTRF_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzpotrf(WEFT_POTRF_PARAMETERS(void));
WEFT_PBLAS_API void weft_pspotri(WEFT_POTRF_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdpotri(WEFT_POTRF_PARAMETERS(double));
WEFT_PBLAS_API void weft_pcpotri(WEFT_POTRF_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzpotri(WEFT_POTRF_PARAMETERS(void));

/* Solves for sub(B) with the factor in sub(A). */
#define WEFT_POTRS_PARAMETERS(T)                                                                   \
    const char *uplo, const WEFT_INT *n, const WEFT_INT *nrhs, const T *a, const WEFT_INT *ia,     \
        const WEFT_INT *ja, const WEFT_INT *desca, T *b, const WEFT_INT *ib, const WEFT_INT *jb,   \
        const WEFT_INT *descb, WEFT_INT *info
WEFT_PBLAS_API void weft_pspotrs(WEFT_POTRS_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdpotrs(WEFT_POTRS_PARAMETERS(double));
WEFT_PBLAS_API void weft_pcpotrs(WEFT_POTRS_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzpotrs(WEFT_POTRS_PARAMETERS(void));

/* Inverts a triangle. */
#define WEFT_TRTRI_PARAMETERS(T)                                                                   \
    const char *uplo, const char *diag, const WEFT_INT *n, T *a, const WEFT_INT *ia,               \
        const WEFT_INT *ja, const WEFT_INT *desca, WEFT_INT *info
WEFT_PBLAS_API void weft_pstrtri(WEFT_TRTRI_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdtrtri(WEFT_TRTRI_PARAMETERS(double));
WEFT_PBLAS_API void weft_pctrtri(WEFT_TRTRI_PARAMETERS(void));
WEFT_PBLAS_API void weft_pztrtri(WEFT_TRTRI_PARAMETERS(void));

/* Reduces a generalised eigenproblem with the factor in sub(B). `scale`, which is real, becomes 1.
 */
#define WEFT_REDUCTION_PARAMETERS(T)                                                               \
    const WEFT_INT *ibtype, const char *uplo, const WEFT_INT *n, T *a, const WEFT_INT *ia,         \
        const WEFT_INT *ja, const WEFT_INT *desca, const T *b, const WEFT_INT *ib,                 \
        const WEFT_INT *jb, const WEFT_INT *descb, T *scale
#define WEFT_SYGST_PARAMETERS(T) WEFT_REDUCTION_PARAMETERS(T), WEFT_INT *info
WEFT_PBLAS_API void weft_pssygst(WEFT_SYGST_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdsygst(WEFT_SYGST_PARAMETERS(double));
WEFT_PBLAS_API void weft_pchegst(WEFT_SYGST_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzhegst(WEFT_SYGST_PARAMETERS(void));

/* The same. The workspace is checked and its size is answered for, but it is not used. */
#define WEFT_SYNGST_PARAMETERS(T)                                                                  \
    WEFT_REDUCTION_PARAMETERS(T), T *work, const WEFT_INT *lwork, WEFT_INT *info
WEFT_PBLAS_API void weft_pssyngst(WEFT_SYNGST_PARAMETERS(float));
WEFT_PBLAS_API void weft_pdsyngst(WEFT_SYNGST_PARAMETERS(double));
WEFT_PBLAS_API void weft_pchengst(WEFT_SYNGST_PARAMETERS(void));
WEFT_PBLAS_API void weft_pzhengst(WEFT_SYNGST_PARAMETERS(void));

/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __cplusplus
}
#endif

#endif
