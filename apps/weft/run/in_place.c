#include "run/in_place.h"

#include "contenders/pblas.h"

/* A recorded p?trmm is a multiply, which only its replay does in place. */
int in_place_source(const Job *job) {
    return job_operation(job)->works_in_place || job->has_plain_arrays
               ? pblas_overwritten_input(job)
               : -1;
}

weft_solver in_place_solver(const Job *job) {
    static const weft_solver solvers[OPERATIONS] = {[CHOLESKY] = WEFT_CHOLESKY,
                                                    [INVERT] = WEFT_INVERT_DEFINITE,
                                                    [CHOLESKY_SOLVE] = WEFT_CHOLESKY_SOLVE,
                                                    [CHOLESKY_INVERT] = WEFT_CHOLESKY_INVERT,
                                                    [SQUARE_TRIANGLE] = WEFT_SQUARE_TRIANGLE,
                                                    [STANDARD_FORM] = WEFT_REDUCE_BY_FACTOR};
    return job->operation == INVERT && job_is_triangular(job, A)       ? WEFT_INVERT_TRIANGLE
           : job->operation == STANDARD_FORM && job->eigenproblem == 1 ? WEFT_REDUCE_BY_INVERSE
                                                                       : solvers[job->operation];
}

weft_structure in_place_structure_before(const Job *job) {
    return job_structure(job, in_place_source(job));
}

weft_structure in_place_structure_after(const Job *job) {
    switch (in_place_solver(job)) {
    case WEFT_CHOLESKY:
        return WEFT_TRIANGULAR;
    case WEFT_CHOLESKY_SOLVE:
    case WEFT_INVERT_TRIANGLE:
        return in_place_structure_before(job);
    default:
        return WEFT_HERMITIAN;
    }
}

/* A view that could not be made is NULL, which fails the call that takes it. */
Outcome in_place_load(weft_context *context, const Job *job,
                      weft_matrix *const matrices[OPERANDS]) {
    const int source = in_place_source(job);
    if (source < 0) {
        return SUCCESS;
    }
    const bool is_general = in_place_structure_before(job) == WEFT_GENERAL;
    weft_matrix *target = NULL;
    weft_matrix_view_as(matrices[C], is_general ? WEFT_GENERAL : WEFT_TRIANGULAR,
                        job_triangle(job, A), &target);
    const weft_status status =
        weft_copy(context, WEFT_OP_N, weft_real(1), matrices[source], weft_real(0), target);
    weft_matrix_free(target);
    return from_library(status);
}

Outcome in_place_finish(weft_context *context, const Job *job, const weft_matrix *c) {
    if (!job_operation(job)->is_solver) {
        return SUCCESS;
    }
    weft_matrix *result = NULL;
    weft_matrix_view_as(c, in_place_structure_after(job), job_triangle(job, A), &result);
    const weft_status status = weft_fill_other_triangle(context, result);
    weft_matrix_free(result);
    return from_library(status);
}
