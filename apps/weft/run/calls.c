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

static weft_status rank_2k_dense(weft_context *context, const Job *job,
                                 weft_matrix *const matrices[OPERANDS]) {
    return weft_update_rank_2k(context, job_op(job, A), job_op(job, B), job->alpha, matrices[A],
                               matrices[B], job->beta, matrices[C]);
}

static weft_status rank_2k_plan(weft_plan *plan, const Job *job) {
    return weft_plan_update_rank_2k(plan, job_op(job, A), job_op(job, B), job->alpha);
}

/* ---- The solve, which the library does in place ---- */

static weft_status solve_dense(weft_context *context, const Job *job,
                               weft_matrix *const matrices[OPERANDS]) {
    const weft_status status =
        weft_copy(context, WEFT_OP_N, weft_real(1), matrices[B], weft_real(0), matrices[C]);
    return status != WEFT_OK ? status
                             : weft_solve(context, job_side(job), job_op(job, A), job->alpha,
                                          matrices[A], matrices[C]);
}

static weft_status solve_plan(weft_plan *plan, const Job *job) {
    return weft_plan_solve(plan, job_side(job), job_op(job, A), job->alpha, true);
}

/* ---- The transpose and the redistribution ---- */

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

static const Calls table[] = {
    [MULTIPLY] = {multiply_dense, multiply_sparse, multiply_plan},
    [TRANSPOSE] = {copy_dense, copy_sparse, copy_plan},
    [REDISTRIBUTE] = {copy_dense, NULL, copy_plan},
    [SOLVE] = {solve_dense, NULL, solve_plan},
    [RANK_2K] = {rank_2k_dense, NULL, rank_2k_plan},
};
_Static_assert(sizeof table / sizeof *table == OPERATIONS, "every operation needs its calls");

const Calls *calls_of(const Job *job) {
    return &table[job->operation];
}
