#include "run/calls.h"

#include "run/in_place.h"

/* ---- The multiply ---- */

static weft_status multiply_dense(weft_context *context, const Job *job,
                                  weft_matrix *const matrices[OPERANDS]) {
    const int source = in_place_source(job);
    if (source >= 0) {
        return weft_multiply_in_place(context, source == B ? WEFT_LEFT : WEFT_RIGHT,
                                      job_op(job, !source), job->alpha, matrices[!source],
                                      matrices[C]);
    }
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
    const int source = in_place_source(job);
    if (source >= 0) {
        return weft_plan_multiply_in_place(plan, source == B ? WEFT_LEFT : WEFT_RIGHT,
                                           job_op(job, !source), job->alpha, (weft_operand)!source);
    }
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

/* ---- The solve and the Cholesky family, for which C has been loaded ---- */

static weft_status solve_dense(weft_context *context, const Job *job,
                               weft_matrix *const matrices[OPERANDS]) {
    return weft_solve(context, job_side(job), job_op(job, A), job->alpha, matrices[A], matrices[C]);
}

static weft_status solve_plan(weft_plan *plan, const Job *job) {
    return weft_plan_solve(plan, job_side(job), job_op(job, A), job->alpha, WEFT_OPERAND_A);
}

static weft_status solver_dense(weft_context *context, const Job *job,
                                weft_matrix *const matrices[OPERANDS]) {
    weft_matrix *view = NULL; /* which fails the call, if it stays so */
    weft_matrix_view_as(matrices[C], in_place_structure_before(job), job_triangle(job, A), &view);
    const weft_status status = weft_apply_solver(context, in_place_solver(job), view,
                                                 matrices[!in_place_source(job)], NULL);
    weft_matrix_free(view);
    return status;
}

static weft_status solver_plan(weft_plan *plan, const Job *job) {
    const weft_status status = weft_plan_view_as(
        plan, WEFT_OPERAND_C, in_place_structure_before(job), job_triangle(job, A));
    return status != WEFT_OK ? status
                             : weft_plan_apply_solver(plan, in_place_solver(job),
                                                      (weft_operand)!in_place_source(job));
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
    [CHOLESKY] = {solver_dense, NULL, solver_plan},
    [INVERT] = {solver_dense, NULL, solver_plan},
    [CHOLESKY_SOLVE] = {solver_dense, NULL, solver_plan},
    [CHOLESKY_INVERT] = {solver_dense, NULL, solver_plan},
    [SQUARE_TRIANGLE] = {solver_dense, NULL, solver_plan},
    [STANDARD_FORM] = {solver_dense, NULL, solver_plan},
};
_Static_assert(sizeof table / sizeof *table == OPERATIONS, "every operation needs its calls");

const Calls *calls_of(const Job *job) {
    return &table[job->operation];
}
