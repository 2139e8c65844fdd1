#include "dense/call.h"

#include "base/element.h"
#include "base/status.h"
#include "dense/algorithms/algorithms.h"
#include "dense/operands.h"

#include <inttypes.h>

#define SHAPE "%" PRId64 " x %" PRId64

static bool takes_factor(weft_solver solver) {
    return solver == WEFT_CHOLESKY_SOLVE || solver == WEFT_REDUCE_BY_INVERSE ||
           solver == WEFT_REDUCE_BY_FACTOR;
}

DenseCall dense_call_of_solver(weft_solver solver, const weft_matrix *a,
                               const weft_matrix *factor) {
    return (DenseCall){
        CALL_SOLVER, {takes_factor(solver) ? factor : NULL, NULL, a}, .solver = solver};
}

/* ---- Checks ---- */

static weft_status check_product(const weft_context *context, const weft_op ops[2],
                                 const weft_matrix *a, const weft_matrix *b, const weft_matrix *c) {
    TRY(operands_check_pair(context, "A", ops[A], a, "C", c));
    TRY(operands_check_pair(context, "B", ops[B], b, "C", c));
    const int64_t m = operand_extent(a, ops[A], ROWS);
    const int64_t n = operand_extent(b, ops[B], COLUMNS);
    const int64_t k[2] = {operand_extent(a, ops[A], COLUMNS), operand_extent(b, ops[B], ROWS)};
    if (m != c->layout.rows || n != c->layout.columns || k[A] != k[B]) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the shapes do not fit: op(A) is " SHAPE ", op(B) is " SHAPE " and C is " SHAPE,
                    m, k[A], k[B], n, c->layout.rows, c->layout.columns);
    }
    return operands_check_residence(a, b);
}

static weft_status check_copy(const weft_context *context, weft_op op, const weft_matrix *a,
                              const weft_matrix *c) {
    TRY(operands_check_pair(context, "A", op, a, "C", c));
    const int64_t rows = operand_extent(a, op, ROWS);
    const int64_t columns = operand_extent(a, op, COLUMNS);
    return rows == c->layout.rows && columns == c->layout.columns
               ? WEFT_OK
               : FAIL(WEFT_ERROR_ARGUMENT, "op(A) is " SHAPE ", but C is " SHAPE, rows, columns,
                      c->layout.rows, c->layout.columns);
}

static weft_status check_triangular(const weft_context *context, const DenseCall *call) {
    const weft_matrix *a = call->matrices[A];
    const weft_matrix *b = call->matrices[C];
    TRY(operands_check_pair(context, "A", call->ops[A], a, "B", b));
    if (call->side != WEFT_LEFT && call->side != WEFT_RIGHT) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the side is %d, not WEFT_LEFT or WEFT_RIGHT",
                    (int)call->side);
    }
    if (!a->band.is_partial || structure_has_mirror(a->structure) || b->band.is_partial) {
        return FAIL(WEFT_ERROR_ARGUMENT, "A must be triangular and B general, not %s and %s",
                    weft_structure_name(a->structure), weft_structure_name(b->structure));
    }
    const int64_t order = matrix_extent(b, call->side == WEFT_LEFT ? ROWS : COLUMNS);
    if (a->layout.rows != order || a->layout.columns != order) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the shapes do not fit: A is " SHAPE
                    ", and stands on the %s of B, which is " SHAPE,
                    a->layout.rows, a->layout.columns, call->side == WEFT_LEFT ? "left" : "right",
                    b->layout.rows, b->layout.columns);
    }
    return WEFT_OK;
}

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
    if (matrix->structure != WEFT_GENERAL && matrix->layout.columns != matrix->layout.rows) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s must be square, not " SHAPE, name, matrix->layout.rows,
                    matrix->layout.columns);
    }
    return WEFT_OK;
}

static weft_status check_overwritten(const DenseCall *call) {
    const weft_matrix *a = call->matrices[C];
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

static weft_status check_factor(const weft_context *context, const DenseCall *call) {
    const weft_matrix *a = call->matrices[C];
    const weft_matrix *factor = call->matrices[A];
    const char *name = call->solver == WEFT_CHOLESKY_SOLVE ? "B" : "A";
    TRY(operands_check_pair(context, "the factor", WEFT_OP_N, factor, name, a));
    TRY(check_view("the factor", factor, factor->structure == WEFT_TRIANGULAR, "triangular"));
    if (factor->layout.rows != a->layout.rows) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the shapes do not fit: the factor has order %" PRId64 ", and %s has %" PRId64
                    " rows",
                    factor->layout.rows, name, a->layout.rows);
    }
    return a->band.is_partial && band_is_lower(&a->band) != band_is_lower(&factor->band)
               ? FAIL(WEFT_ERROR_ARGUMENT, "A and the factor must store the same triangle")
               : WEFT_OK;
}

static weft_status check_matrices(const weft_context *context, const DenseCall *call) {
    const weft_matrix *const *x = call->matrices;
    switch (call->kind) {
    case CALL_MULTIPLY:
        return check_product(context, call->ops, x[A], x[B], x[C]);
    case CALL_RANK_2K:
        TRY(check_product(context, call->ops, x[A], x[B], x[C]));
        return check_product(context, call->ops, x[B], x[A], x[C]);
    case CALL_COPY:
        return check_copy(context, call->ops[A], x[A], x[C]);
    case CALL_FILL_OTHER_TRIANGLE:
        return operands_check_alone(context, "A", x[C]);
    case CALL_SOLVER:
        TRY(takes_factor(call->solver) ? check_factor(context, call)
                                       : operands_check_alone(context, "A", x[C]));
        return check_overwritten(call);
    default:
        return check_triangular(context, call);
    }
}

weft_status dense_call_check(const weft_context *context, const DenseCall *call) {
    TRY(check_matrices(context, call));
    return operands_check_scalars(call->matrices[C]->type, call->alpha, call->beta);
}

/* ---- Steps ---- */

bool dense_call_is_one_step(const DenseCall *call) {
    return (call->kind == CALL_MULTIPLY && !symm_is_thin(call->matrices, call->ops)) ||
           (call->kind == CALL_COPY && !call->matrices[A]->band.is_partial &&
            !call->matrices[C]->band.is_partial);
}

/* B op(A) is the transpose of op(A)^T B^T. */
static void append_triangular(Sequence *sequence, const DenseCall *call, View a, View b) {
    if (scalar_is(call->alpha, 0) || view_is_empty(b)) {
        sequence_clear(sequence, b);
        return;
    }
    const weft_op op = call->ops[A];
    const weft_op turn = call->side == WEFT_LEFT ? WEFT_OP_N : op == WEFT_OP_N ? WEFT_OP_T : op;
    sequence_scale(sequence, call->alpha, b);
    (call->kind == CALL_TRMM ? append_trmm : append_trsm)(sequence, view_op(turn, view_op(op, a)),
                                                          view_op(turn, b));
}

static void append_solver(Sequence *sequence, weft_solver solver, View a, View factor) {
    switch (solver) {
    case WEFT_CHOLESKY:
        append_potrf(sequence, a);
        break;
    case WEFT_CHOLESKY_SOLVE:
        append_potrs(sequence, factor, a);
        break;
    case WEFT_INVERT_TRIANGLE:
        append_trtri(sequence, a);
        break;
    case WEFT_SQUARE_TRIANGLE:
        append_lauum(sequence, a);
        break;
    case WEFT_INVERT_DEFINITE:
        append_potrf(sequence, a);
        /* fall through */
    case WEFT_CHOLESKY_INVERT:
        append_trtri(sequence, view_as_triangle(a));
        append_lauum(sequence, view_as_triangle(a));
        break;
    default:
        append_hegst(sequence, solver == WEFT_REDUCE_BY_INVERSE, a, factor);
    }
}

static weft_status list_within(const DenseCall *call, Sequence *sequence, int64_t memory_limit) {
    const bool is_one_step = dense_call_is_one_step(call);
    sequence_reset(sequence, memory_limit);
    Step whole = {call->kind == CALL_COPY ? STEP_COPY : STEP_MULTIPLY,
                  {call->ops[A], call->ops[B]},
                  .alpha = call->alpha,
                  call->beta};
    View *x = whole.views;
    for (Operand operand = A; operand < OPERANDS; operand++) {
        x[operand] = call->matrices[operand] ? sequence_operand(sequence, operand) : (View){0};
    }
    if (is_one_step) {
        sequence_append(sequence, whole);
    } else if (call->kind == CALL_MULTIPLY) {
        append_thin_symm(sequence, whole);
    } else if (call->kind == CALL_COPY) {
        append_structured_copy(sequence, whole);
    } else if (call->kind == CALL_FILL_OTHER_TRIANGLE) {
        append_fill_other_triangle(sequence, x[C]);
    } else if (call->kind == CALL_RANK_2K) {
        append_rank_2k(sequence, whole);
    } else if (call->kind != CALL_SOLVER) {
        append_triangular(sequence, call, x[A], x[C]);
    } else if (!view_is_empty(x[C])) {
        append_solver(sequence, call->solver, x[C], x[A]);
    }
    return sequence_plan(sequence);
}

/* A step knows only its own needs, and an algorithm's steps change with the limit. So a refusal
 * names a limit that has been tried. */
weft_status dense_call_list_steps(const DenseCall *call, Sequence *sequence) {
    if (dense_call_is_one_step(call)) {
        return list_within(call, sequence, 0);
    }
    const Machine machine = operands_machine(sequence->context, call->matrices, (Budget){0});
    int64_t limit = machine.memory_limit;
    weft_status status = list_within(call, sequence, limit);
    while (status == WEFT_ERROR_MEMORY && sequence->status == WEFT_OK && limit < SATURATED / 2) {
        limit = larger(limit + limit / 4, 2 * sizeof(PlanCache));
        status = list_within(call, sequence, limit);
    }
    return status == WEFT_OK && limit > machine.memory_limit
               ? machine_refuse(&machine, limit - (int64_t)sizeof(PlanCache))
               : status;
}
