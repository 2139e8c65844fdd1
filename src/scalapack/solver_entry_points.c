/* The Cholesky family of weft_pblas.h. The matrix that a routine overwrites is the call's C, and
 * also the input that C starts as. */
#include "scalapack/compute.h"
#include "scalapack/descriptor.h"
#include "scalapack/entry_points.h"
#include "scalapack/short_calls.h"
#include "scalapack/solver_check.h"

#include <stddef.h>

static Call start_call(const char *name, weft_type type, int operation, weft_solver solver,
                       const char *uplo, WEFT_INT order) {
    static const Positions none;
    return (Call){name,
                  &none,
                  &operations[operation],
                  type,
                  .ops = {WEFT_OP_N, WEFT_OP_N},
                  .sizes = {order, order},
                  .alpha = weft_real(1),
                  .operands[A].structure = WEFT_TRIANGULAR,
                  .triangle = capital(uplo) == WEFT_UPPER ? WEFT_UPPER : WEFT_LOWER,
                  .solver = solver};
}

static void add_flag(SolverArguments *arguments, WEFT_INT value, bool is_right) {
    arguments->flags[arguments->flag_count] = value;
    arguments->flags_are_right[arguments->flag_count++] = is_right;
}

static void add_triangle(SolverArguments *arguments, const Call *call, const char *uplo) {
    add_flag(arguments, (int)call->triangle, capital(uplo) == (char)call->triangle);
}

static void read_matrices(Call *call, const MatrixArguments matrices[2]) {
    for (int input = A; input <= B && operation_uses(call->operation, input); input++) {
        operand_read(&call->operands[input], matrices[input]);
    }
    call->operands[C] = call->operands[call->operation->starts_as];
    call_place(call);
}

/* Gives INFO. */
static WEFT_INT check_and_finish(Call *call, const SolverArguments *arguments) {
    read_matrices(call, arguments->matrices);
    if (call_is_passed_on(call)) {
        return 0;
    }
    const WEFT_INT info = solver_check_arguments(call, arguments);
    const bool is_query = arguments->work_length && *arguments->work_length == -1;
    return info != 0 || is_query ? info : compute_solver(call);
}

static void factor(const char *name, weft_type type, WEFT_POTRF_PARAMETERS(void)) {
    Call call = start_call(name, type, CHOLESKY, WEFT_CHOLESKY, uplo, *n);
    call.operands[A].structure = WEFT_HERMITIAN;
    SolverArguments arguments = {{MATRIX(a)}, {*n}, {2}, {6}, -4, .column_code = -5};
    add_triangle(&arguments, &call, uplo);
    *info = check_and_finish(&call, &arguments);
}

static void solve(const char *name, weft_type type, WEFT_POTRS_PARAMETERS(void)) {
    Call call = start_call(name, type, CHOLESKY_SOLVE, WEFT_CHOLESKY_SOLVE, uplo, *n);
    call.sizes[N] = *nrhs;
    SolverArguments arguments = {{MATRIX(a), MATRIX(b)}, {*n, *nrhs}, {2, 3}, {7, 11}, -5,
                                 .column_code = -6};
    add_triangle(&arguments, &call, uplo);
    *info = check_and_finish(&call, &arguments);
}

static void invert(const char *name, weft_type type, WEFT_TRTRI_PARAMETERS(void)) {
    Call call = start_call(name, type, INVERT, WEFT_INVERT_TRIANGLE, uplo, *n);
    const bool is_unit = capital(diag) != 'N';
    call.operands[A].structure = is_unit ? WEFT_UNIT_TRIANGULAR : WEFT_TRIANGULAR;
    SolverArguments arguments = {{MATRIX(a)}, {*n}, {3}, {7}, -6, .column_code = -6};
    add_triangle(&arguments, &call, uplo);
    add_flag(&arguments, is_unit, !is_unit || capital(diag) == 'U');
    *info = check_and_finish(&call, &arguments);
}

static void invert_factored(const char *name, weft_type type, WEFT_POTRF_PARAMETERS(void)) {
    Call call = start_call(name, type, CHOLESKY_INVERT, WEFT_CHOLESKY_INVERT, uplo, *n);
    SolverArguments arguments = {{MATRIX(a)}, {*n}, {2}, {6}, -5, .column_code = -5};
    add_triangle(&arguments, &call, uplo);
    *info = check_and_finish(&call, &arguments);
}

/* ScaLAPACK's checks nothing itself, and leaves that to the PBLAS that it calls. */
static void square(const char *name, weft_type type, WEFT_LAUUM_PARAMETERS(void)) {
    static const Positions positions = {{2, 2}, {[A] = 6, [C] = 6}, 0};
    Call call = start_call(name, type, SQUARE_TRIANGLE, WEFT_SQUARE_TRIANGLE, uplo, *n);
    call.positions = &positions;
    read_matrices(&call, (MatrixArguments[2]){MATRIX(a)});
    if (!call_is_passed_on(&call)) {
        compute_solver(&call);
    }
}

/* Without a workspace it is p?sygst. */
static void reduce(const char *name, weft_type type, WEFT_SYNGST_PARAMETERS(void)) {
    Call call = start_call(name, type, STANDARD_FORM,
                           *ibtype == 1 ? WEFT_REDUCE_BY_INVERSE : WEFT_REDUCE_BY_FACTOR, uplo, *n);
    call.operands[A].structure = WEFT_HERMITIAN;
    call.operands[B].structure = WEFT_TRIANGULAR;
    call.eigenproblem = (int)*ibtype;
    if (real_type(type) == WEFT_FLOAT32) {
        *(float *)scale = 1;
    } else {
        *(double *)scale = 1;
    }
    SolverArguments arguments = {{MATRIX(a), MATRIX(b)}, {*n, *n}, {3, 3}, {7, 11}, -5, -6, true,
                                 .work_length = lwork,   work};
    add_flag(&arguments, *ibtype, *ibtype >= 1 && *ibtype <= 3);
    add_triangle(&arguments, &call, uplo);
    *info = check_and_finish(&call, &arguments);
}

// clang-format off
#define DEFINE_FOR_TYPE(x, X, sy, SY, T, type)                                                     \
    DEFINE(p##x##potrf, POTRF, T, factor, "P" X "POTRF", type, POTRF_ARGUMENTS)                    \
    DEFINE(p##x##potri, POTRF, T, invert_factored, "P" X "POTRI", type, POTRF_ARGUMENTS)           \
    DEFINE(p##x##potrs, POTRS, T, solve, "P" X "POTRS", type, POTRS_ARGUMENTS)                     \
    DEFINE(p##x##trtri, TRTRI, T, invert, "P" X "TRTRI", type, TRTRI_ARGUMENTS)                    \
    DEFINE(p##x##lauum, LAUUM, T, square, "P" X "LAUUM", type, LAUUM_ARGUMENTS)                    \
    DEFINE(p##x##sy##ngst, SYNGST, T, reduce, "P" X SY "NGST", type, SYNGST_ARGUMENTS)             \
    DEFINE(p##x##sy##gst, SYGST, T, reduce, "P" X SY "GST", type, REDUCTION_ARGUMENTS, NULL, NULL, \
           info)
// clang-format on

DEFINE_FOR_TYPE(s, "S", sy, "SY", float, WEFT_FLOAT32)
DEFINE_FOR_TYPE(d, "D", sy, "SY", double, WEFT_FLOAT64)
DEFINE_FOR_TYPE(c, "C", he, "HE", void, WEFT_COMPLEX64)
DEFINE_FOR_TYPE(z, "Z", he, "HE", void, WEFT_COMPLEX128)
