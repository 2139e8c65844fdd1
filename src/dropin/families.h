/* Every routine that a drop-in replaces, as X(routine, family, KIND, T). WEFT_ROUTINES takes the
 * first two; the others name the parameters in weft_pblas.h and the type of an element.
 *
 * All drop-ins read that one variable, so each checks it against the routines of all. */
#pragma once

// clang-format off
#define FOR_EACH_TYPE(X, prefix, family, KIND)                                                     \
    X(prefix##s##family, family, KIND, float) X(prefix##d##family, family, KIND, double)           \
    X(prefix##c##family, family, KIND, void) X(prefix##z##family, family, KIND, void)

#define FOR_EACH_REAL_TYPE(X, family, KIND)                                                        \
    X(ps##family, family, KIND, float) X(pd##family, family, KIND, double)

#define FOR_EACH_COMPLEX_TYPE(X, family, KIND)                                                     \
    X(pc##family, family, KIND, void) X(pz##family, family, KIND, void)

#define FOR_EACH_FORTRAN_ROUTINE(X)                                                                \
    FOR_EACH_TYPE(X, p, gemm, GEMM)                                                                \
    FOR_EACH_TYPE(X, p, geadd, GEADD)                                                              \
    FOR_EACH_TYPE(X, p, gemr2d, GEMR2D)                                                            \
    FOR_EACH_TYPE(X, p, symm, SYMM)                                                                \
    FOR_EACH_TYPE(X, p, syrk, SYRK)                                                                \
    FOR_EACH_TYPE(X, p, syr2k, SYR2K)                                                              \
    FOR_EACH_TYPE(X, p, trmm, TRMM)                                                                \
    FOR_EACH_TYPE(X, p, trsm, TRMM)                                                                \
    FOR_EACH_TYPE(X, p, tradd, TRADD)                                                              \
    FOR_EACH_TYPE(X, p, trmr2d, TRMR2D)                                                            \
    FOR_EACH_COMPLEX_TYPE(X, hemm, SYMM)                                                           \
    FOR_EACH_COMPLEX_TYPE(X, herk, SYRK)                                                           \
    FOR_EACH_COMPLEX_TYPE(X, her2k, SYR2K)                                                         \
    FOR_EACH_TYPE(X, p, potrf, POTRF)                                                              \
    FOR_EACH_TYPE(X, p, potri, POTRF)                                                              \
    FOR_EACH_TYPE(X, p, potrs, POTRS)                                                              \
    FOR_EACH_TYPE(X, p, trtri, TRTRI)                                                              \
    FOR_EACH_TYPE(X, p, lauum, LAUUM)                                                              \
    FOR_EACH_REAL_TYPE(X, sygst, SYGST)                                                            \
    FOR_EACH_REAL_TYPE(X, syngst, SYNGST)                                                          \
    FOR_EACH_COMPLEX_TYPE(X, hegst, SYGST)                                                         \
    FOR_EACH_COMPLEX_TYPE(X, hengst, SYNGST)                                                       \
    X(pstran, tran, TRAN, float) X(pdtran, tran, TRAN, double)                                     \
    X(pctranu, tran, TRAN, void) X(pztranu, tran, TRAN, void)                                      \
    X(pctranc, tran, TRAN, void) X(pztranc, tran, TRAN, void)
// clang-format on

#define FOR_EACH_REPLACED_ROUTINE(X)                                                               \
    FOR_EACH_FORTRAN_ROUTINE(X) X(dbm_multiply, dbm, , double) X(dbcsr_multiply, dbcsr, , double)
