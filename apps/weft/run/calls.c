#include "run/calls.h"

/* ---- The multiply ---- */

static weft_status multiply_dense(weft_context *context, const Job *job,
                                  weft_matrix *const matrices[OPERANDS]) {
    return weft_multiply(context, job_op(job, A), job_op(job, B), job->alpha, matrices[A],
                         matrices[B], job->beta, matrices[C]);
}

static weft_status multiply_sparse(weft_context *context, const Job *job,
                                   weft_sparse *const matrices[OPERANDS]) {
    return weft_sparse_multiply(context, job_op(job, A), job_op(job, B), job->alpha, matrices[A],
                                matrices[B], job->beta, matrices[C], job->filter_eps,
                                job->retain_sparsity ? WEFT_RETAIN_SPARSITY : 0);
}

static weft_status multiply_plan(weft_plan *plan, const Job *job) {
    return weft_plan_multiply(plan, job_op(job, A), job_op(job, B), job->alpha);
}

#define BLAS_MATRIX(matrix) weft_matrix_data(matrix), weft_matrix_stride(matrix)

/* It cannot fail: the case has a context, and with it a BLAS. */
static void multiply_blas(const Job *job, const int64_t sizes[SIZES],
                          weft_matrix *const memory[OPERANDS]) {
    if (sizes[M] > 0 && sizes[N] > 0 && sizes[K] > 0) {
        weft_blas_gemm((weft_type)job->type, job_op(job, A), job_op(job, B), sizes[M], sizes[N],
                       sizes[K], job->alpha, BLAS_MATRIX(memory[A]), BLAS_MATRIX(memory[B]),
                       job->beta, BLAS_MATRIX(memory[C]));
    }
}

static const char *gemm_name(const Job *job) {
    (void)job;
    return "gemm";
}

static void call_gemm(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    const char op_a[] = {(char)job_op(job, A), '\0'};
    const char op_b[] = {(char)job_op(job, B), '\0'};
    const int k = (int)job->sizes[K];
    ((GemmRoutine *)routine)(op_a, op_b, SUBMATRIX_EXTENTS(arguments->c), &k, arguments->alpha,
                             SUBMATRIX(arguments->a), SUBMATRIX(arguments->b), arguments->beta,
                             SUBMATRIX(arguments->c));
}

/* ---- The transpose and the redistribution, which are one call to Weft and two to PBLAS ---- */

static weft_status copy_dense(weft_context *context, const Job *job,
                              weft_matrix *const matrices[OPERANDS]) {
    return weft_copy(context, job_op(job, A), job->alpha, matrices[A], job->beta, matrices[C]);
}

static weft_status copy_sparse(weft_context *context, const Job *job,
                               weft_sparse *const matrices[OPERANDS]) {
    return weft_sparse_add(context, job_op(job, A), job->alpha, matrices[A], job->beta,
                           matrices[C]);
}

static weft_status copy_plan(weft_plan *plan, const Job *job) {
    return weft_plan_copy(plan, job_op(job, A), job->alpha);
}

static const char *tran_name(const Job *job) {
    return !is_complex(job->type) ? "tran" : job_op(job, A) == WEFT_OP_C ? "tranc" : "tranu";
}

static void call_tran(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    (void)job;
    ((TransposeRoutine *)routine)(SUBMATRIX_EXTENTS(arguments->c), arguments->alpha,
                                  SUBMATRIX(arguments->a), arguments->beta,
                                  SUBMATRIX(arguments->c));
}

static const char *geadd_name(const Job *job) {
    (void)job;
    return "geadd";
}

static void call_geadd(AnyRoutine *routine, const Job *job, const PblasArguments *arguments) {
    (void)job;
    ((AddRoutine *)routine)("N", SUBMATRIX_EXTENTS(arguments->c), arguments->alpha,
                            SUBMATRIX(arguments->a), arguments->beta, SUBMATRIX(arguments->c));
}

static const Calls table[] = {
    [MULTIPLY] = {multiply_dense, multiply_sparse, multiply_plan, multiply_blas, gemm_name,
                  call_gemm},
    [TRANSPOSE] = {copy_dense, copy_sparse, copy_plan, NULL, tran_name, call_tran},
    [REDISTRIBUTE] = {copy_dense, NULL, copy_plan, NULL, geadd_name, call_geadd},
};
_Static_assert(sizeof table / sizeof *table == OPERATIONS, "every operation needs its calls");

const Calls *calls_of(const Job *job) {
    return &table[job->operation];
}
