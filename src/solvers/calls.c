#include "solvers/calls.h"

#include "base/element.h"
#include "base/status.h"
#include "dense/operands.h"
#include "solvers/algorithms.h"

#include <inttypes.h>

static bool is_hermitian(const weft_matrix *matrix) {
    return matrix->structure == WEFT_HERMITIAN ||
           (matrix->structure == WEFT_SYMMETRIC && !elements[matrix->type].is_complex);
}

static weft_status check_view(const char *name, const weft_matrix *matrix, bool is_right,
                              const char *wanted) {
    if (!is_right) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s must be %s, but is a %s %s matrix", name, wanted,
                    weft_structure_name(matrix->structure), elements[matrix->type].name);
    }
    if (matrix->structure != WEFT_GENERAL && matrix->layout.columns != order_of(matrix)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s must be square, not %" PRId64 " x %" PRId64, name,
                    matrix->layout.rows, matrix->layout.columns);
    }
    return WEFT_OK;
}

static weft_status check_overwritten(const SolverCall *call) {
    const weft_matrix *a = call->a;
    const bool is_triangular = a->structure == WEFT_TRIANGULAR;
    switch (call->solver) {
    case WEFT_CHOLESKY:
    case WEFT_INVERT_DEFINITE:
    case WEFT_REDUCE_BY_INVERSE:
    case WEFT_REDUCE_BY_FACTOR:
        return check_view("A", a, is_hermitian(a), "Hermitian, or real and symmetric");
    case WEFT_CHOLESKY_SOLVE:
        return check_view("B", a, a->structure == WEFT_GENERAL, "general");
    case WEFT_INVERT_TRIANGLE:
        return check_view("A", a, is_triangular || a->structure == WEFT_UNIT_TRIANGULAR,
                          "triangular or unit-triangular");
    case WEFT_SQUARE_TRIANGLE:
    case WEFT_CHOLESKY_INVERT:
        return check_view("A", a, is_triangular, "triangular");
    }
    return FAIL(WEFT_ERROR_ARGUMENT, "there is no solver %d", (int)call->solver);
}

static weft_status check_factor(const weft_context *context, const SolverCall *call) {
    const weft_matrix *a = call->a;
    const weft_matrix *factor = call->factor;
    const char *name = call->solver == WEFT_CHOLESKY_SOLVE ? "B" : "A";
    TRY(operands_check_pair(context, "the factor", WEFT_OP_N, factor, name, a));
    TRY(check_view("the factor", factor, factor->structure == WEFT_TRIANGULAR, "triangular"));
    if (order_of(factor) != a->layout.rows) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the shapes do not fit: the factor has order %" PRId64 ", and %s has %" PRId64
                    " rows",
                    order_of(factor), name, a->layout.rows);
    }
    return a->band.is_partial && band_is_lower(&a->band) != band_is_lower(&factor->band)
               ? FAIL(WEFT_ERROR_ARGUMENT, "A and the factor must store the same triangle")
               : WEFT_OK;
}

weft_status solver_check(const weft_context *context, const SolverCall *call) {
    TRY(solver_takes_factor(call->solver) ? check_factor(context, call)
                                          : operands_check_alone(context, "A", call->a));
    return check_overwritten(call);
}

static weft_status solve_with_factor(Sequence *sequence, const SolverCall *call) {
    const Solver as_stored = {sequence, false};
    const bool is_lower = band_is_lower(&call->factor->band);
    TRY(solver_divide(&as_stored, WEFT_LEFT, is_lower ? WEFT_OP_N : WEFT_OP_C, 1, call->factor,
                      call->a));
    return solver_divide(&as_stored, WEFT_LEFT, is_lower ? WEFT_OP_C : WEFT_OP_N, 1, call->factor,
                         call->a);
}

static weft_status invert_from_factor(const Solver *solver, const weft_matrix *a) {
    weft_matrix factor = matrix_as(a, WEFT_TRIANGULAR);
    TRY(solver_invert(solver, &factor));
    return solver_square(solver, &factor);
}

static weft_status run(Sequence *sequence, const void *arguments) {
    const SolverCall *call = arguments;
    const Solver solver = solver_for(sequence, call->a);
    if (order_of(call->a) == 0) {
        return WEFT_OK;
    }
    switch (call->solver) {
    case WEFT_CHOLESKY:
        return solver_factor(&solver, call->a);
    case WEFT_CHOLESKY_SOLVE:
        return solve_with_factor(sequence, call);
    case WEFT_INVERT_TRIANGLE:
        return solver_invert(&solver, call->a);
    case WEFT_SQUARE_TRIANGLE:
        return solver_square(&solver, call->a);
    case WEFT_CHOLESKY_INVERT:
        return invert_from_factor(&solver, call->a);
    case WEFT_INVERT_DEFINITE:
        TRY(solver_factor(&solver, call->a));
        return sequence->pivot == NO_PIVOT ? invert_from_factor(&solver, call->a) : WEFT_OK;
    default:
        return solver_reduce(&solver, call->solver == WEFT_REDUCE_BY_INVERSE, call->a,
                             call->factor);
    }
}

Script solver_script(const SolverCall *call) {
    return (Script){run, call,
                    matrix_smallest_bytes(call->a) + (solver_takes_factor(call->solver)
                                                          ? matrix_smallest_bytes(call->factor)
                                                          : 0)};
}

/* Collective. */
static int64_t find_zero_on_diagonal(const weft_context *context, const weft_matrix *a) {
    int64_t found = NO_PIVOT;
    const Axis *rows = &a->distribution.dimensions[ROWS].axis;
    for (int64_t j = a->local[ROWS] > 0 ? a->local[COLUMNS] - 1 : -1; j >= 0; j--) {
        const int64_t index = weft_matrix_global_column(a, j);
        const int64_t i = axis_count_below(rows, a->parts[ROWS], index);
        if (i < a->local[ROWS] && weft_matrix_global_row(a, i) == index &&
            scalar_is(element_load(a->type, a->data, i + j * a->stride), 0)) {
            found = index;
        }
    }
    comm_least(&context->comm, &found, 1);
    return found;
}

static weft_status check_and_run(weft_context *context, const SolverCall *call, int64_t *pivot) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    const weft_status status = solver_check(context, call);
    if (status != WEFT_OK) {
        return context_cross_check(context, status, 0);
    }
    const weft_matrix *factor = solver_takes_factor(call->solver) ? call->factor : call->a;
    uint64_t hash = hash_add(context_signature(context), call->solver);
    hash = hash_add(hash_add(hash, (int64_t)matrix_signature(call->a)),
                    (int64_t)matrix_signature(factor));
    TRY(context_cross_check(context, WEFT_OK, hash));
    if ((call->solver == WEFT_INVERT_TRIANGLE || call->solver == WEFT_CHOLESKY_INVERT) &&
        call->a->structure == WEFT_TRIANGULAR) {
        *pivot = find_zero_on_diagonal(context, call->a);
        if (*pivot != NO_PIVOT) {
            return FAIL(WEFT_ERROR_PIVOT,
                        "A is singular: element %" PRId64
                        " of its diagonal, counted from 0, is zero",
                        *pivot);
        }
    }
    const Script script = solver_script(call);
    TRY(sequence_run_agreed(context, &script, pivot));
    return *pivot == NO_PIVOT
               ? WEFT_OK
               : FAIL(WEFT_ERROR_PIVOT,
                      "A is not positive definite: its leading minor of order %" PRId64
                      " is not positive",
                      *pivot + 1);
}

weft_status weft_apply_solver(weft_context *context, weft_solver solver, weft_matrix *a,
                              const weft_matrix *factor, int64_t *failed_at) {
    int64_t pivot = NO_PIVOT;
    const weft_status status = check_and_run(context, &(SolverCall){solver, a, factor}, &pivot);
    if (failed_at) {
        *failed_at = pivot == NO_PIVOT ? -1 : pivot;
    }
    return status;
}
