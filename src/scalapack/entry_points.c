/* The routines of weft_pblas.h, but for the solvers. They only gather their arguments into a Call.
 */
#include "scalapack/entry_points.h"
#include "scalapack/compute.h"
#include "scalapack/descriptor.h"
#include "scalapack/redistribute.h"

#define FLAG_KIND(letters, list)                                                                   \
    { letters, "the flag must be " list ", not character number" }
static const FlagKind any_op = FLAG_KIND("NTC", "N, T or C");
static const FlagKind plain_op = FLAG_KIND("NT", "N or T");
static const FlagKind conjugating_op = FLAG_KIND("NC", "N or C");
static const FlagKind side_flag = FLAG_KIND("LR", "L or R");
static const FlagKind triangle_flag = FLAG_KIND("LU", "L or U");
static const FlagKind diagonal_flag = FLAG_KIND("NU", "N or U");

/* Adds the arguments that most PBLAS routines have, and runs the call. */
static void complete(Call *call, WEFT_TRAN_PARAMETERS(void)) {
    call->sizes[M] = *m;
    call->sizes[N] = *n;
    call->alpha = read_scalar(call->type, alpha);
    call->beta = read_scalar(call->type, beta);
    operand_read(&call->operands[call->first], MATRIX(a));
    operand_read(&call->operands[C], MATRIX(c));
    compute_on_one_grid(call);
}

static void multiply(const char *name, weft_type type, WEFT_GEMM_PARAMETERS(void)) {
    static const Positions positions = {{3, 4, 5}, {10, 14, 19}, 0};
    Call call = {
        name,
        &positions,
        &operations[MULTIPLY],
        type,
        .ops = {capital(transa), capital(transb)},
        .sizes[K] = *k,
        .flags = {{&any_op, .letter = capital(transa)}, {&any_op, .letter = capital(transb)}}};
    operand_read(&call.operands[B], MATRIX(b));
    complete(&call, TRAN_ARGUMENTS);
}

static const Operation *copy_operation(const char *trans) {
    return &operations[capital(trans) == WEFT_OP_N ? REDISTRIBUTE : TRANSPOSE];
}

static void add(const char *name, weft_type type, WEFT_GEADD_PARAMETERS(void)) {
    static const Positions positions = {{2, 3}, {[A] = 8, [C] = 13}, 0};
    Call call = {name,
                 &positions,
                 copy_operation(trans),
                 type,
                 .ops = {capital(trans), WEFT_OP_N},
                 .flags = {{&any_op, .letter = capital(trans)}}};
    complete(&call, TRAN_ARGUMENTS);
}

static void add_triangle(const char *name, weft_type type, WEFT_TRADD_PARAMETERS(void)) {
    static const Positions positions = {{3, 4}, {[A] = 9, [C] = 14}, 0};
    Call call = {
        name,
        &positions,
        copy_operation(trans),
        type,
        .ops = {capital(trans), WEFT_OP_N},
        .operands[C].structure = WEFT_TRIANGULAR,
        .flags = {{&triangle_flag, .letter = capital(uplo)}, {&any_op, .letter = capital(trans)}},
        .triangle = capital(uplo)};
    complete(&call, TRAN_ARGUMENTS);
}

static void transpose(const char *name, weft_type type, weft_op op, WEFT_TRAN_PARAMETERS(void)) {
    static const Positions positions = {{1, 2}, {[A] = 7, [C] = 12}, 0};
    Call call = {name, &positions, &operations[TRANSPOSE], type, .ops = {op, WEFT_OP_N}};
    complete(&call, TRAN_ARGUMENTS);
}

/* On the right, the routine's A is the product's B. */
static void multiply_symmetric(const char *name, weft_type type, weft_structure structure,
                               WEFT_SYMM_PARAMETERS(void)) {
    static const Positions positions[] = {{{3, 4, 3}, {9, 13, 18}, 0}, {{3, 4, 4}, {13, 9, 18}, 0}};
    const int first = capital(side) == WEFT_LEFT ? A : B;
    Call call = {
        name,
        &positions[first],
        &operations[MULTIPLY],
        type,
        .ops = {WEFT_OP_N, WEFT_OP_N},
        .sizes[K] = first == A ? *m : *n,
        .flags = {{&side_flag, .letter = capital(side)}, {&triangle_flag, .letter = capital(uplo)}},
        .triangle = capital(uplo),
        .first = first};
    call.operands[first].structure = structure;
    operand_read(&call.operands[!first], MATRIX(b));
    complete(&call, TRAN_ARGUMENTS);
}

/* Without a B, A stands in for it. */
static void update_symmetric(const char *name, weft_type type, weft_structure structure, bool has_b,
                             WEFT_SYR2K_PARAMETERS(void)) {
    static const Positions positions[] = {{{3, 3, 4}, {9, 9, 14}, 0}, {{3, 3, 4}, {9, 13, 18}, 0}};
    const bool conjugates = structure == WEFT_HERMITIAN;
    const FlagKind *ops = conjugates                ? &conjugating_op
                          : real_type(type) == type ? &any_op
                                                    : &plain_op;
    Call call = {
        name,
        &positions[has_b],
        &operations[has_b ? RANK_2K : MULTIPLY],
        type,
        .ops = {WEFT_OP_N, WEFT_OP_N},
        .sizes = {*n, *n, *k},
        .alpha = read_scalar(conjugates && !has_b ? real_type(type) : type, alpha),
        .beta = read_scalar(conjugates ? real_type(type) : type, beta),
        .operands[C].structure = structure,
        .flags = {{&triangle_flag, .letter = capital(uplo)}, {ops, .letter = capital(trans)}},
        .triangle = capital(uplo),
        .b_is_a = !has_b};
    call.ops[capital(trans) == WEFT_OP_N ? B : A] = conjugates ? WEFT_OP_C : WEFT_OP_T;
    operand_read(&call.operands[A], MATRIX(a));
    operand_read(&call.operands[B], MATRIX(b));
    operand_read(&call.operands[C], MATRIX(c));
    compute_on_one_grid(&call);
}

#define SYRK_AS_SYR2K                                                                              \
    uplo, trans, n, k, alpha, a, ia, ja, desca, a, ia, ja, desca, beta, c, ic, jc, descc

/* The routine's B is both the result and an input. A solve's triangle is its A on either side. */
static void work_in_place(const char *name, weft_type type, int operation,
                          WEFT_TRMM_PARAMETERS(void)) {
    static const Positions positions[] = {
        {{5, 6, 5}, {11, 15, 15}, 0}, {{5, 6, 6}, {11, 15, 15}, 0}, {{5, 6, 6}, {15, 11, 15}, 0}};
    const bool is_right = capital(side) != WEFT_LEFT;
    const int first = is_right && operation == MULTIPLY ? B : A;
    Call call = {name,
                 &positions[is_right + first],
                 &operations[operation],
                 type,
                 .ops = {WEFT_OP_N, WEFT_OP_N},
                 .sizes = {*m, *n, is_right ? *n : *m},
                 .alpha = read_scalar(type, alpha),
                 .flags = {{&side_flag, .letter = capital(side)},
                           {&triangle_flag, .letter = capital(uplo)},
                           {&any_op, .letter = capital(transa)},
                           {&diagonal_flag, .letter = capital(diag), operation == MULTIPLY}},
                 .triangle = capital(uplo),
                 .side = is_right ? WEFT_RIGHT : WEFT_LEFT,
                 .first = first};
    call.ops[first] = (unsigned char)capital(transa);
    call.operands[first].structure = capital(diag) == 'U' ? WEFT_UNIT_TRIANGULAR : WEFT_TRIANGULAR;
    operand_read(&call.operands[first], MATRIX(a));
    operand_read(&call.operands[!first], MATRIX(b));
    operand_read(&call.operands[C], MATRIX(b));
    compute_on_one_grid(&call);
}

static void move(const char *name, weft_type type, WEFT_C_GEMR2D_PARAMETERS(void)) {
    static const Positions positions = {{1, 2}, {[A] = 6, [C] = 10}, 11};
    Call call = {name, &positions, .type = type, context, .sizes = {m, n}};
    redistribute(&call, (MatrixArguments){a, ia, ja, desca}, (MatrixArguments){b, ib, jb, descb});
}

/* ScaLAPACK checks neither flag, and reads any other letter in this way. */
static void move_trapezoid(const char *name, weft_type type, WEFT_C_TRMR2D_PARAMETERS(void)) {
    static const Positions positions = {{3, 4}, {[A] = 8, [C] = 12}, 13};
    const bool is_upper = capital(uplo) == WEFT_UPPER;
    const bool has_diagonal = is_upper ? capital(diag) == 'N' : capital(diag) != 'U';
    Call call = {name,
                 &positions,
                 .type = type,
                 context,
                 .sizes = {m, n},
                 .operands[C].structure = has_diagonal ? WEFT_TRIANGULAR : WEFT_UNIT_TRIANGULAR,
                 .triangle = is_upper ? WEFT_UPPER : WEFT_LOWER};
    redistribute(&call, (MatrixArguments){a, ia, ja, desca}, (MatrixArguments){b, ib, jb, descb});
}

// clang-format off
#define BY_VALUE *m, *n, a, *ia, *ja, desca, b, *ib, *jb, descb, *context

#define DEFINE_FOR_TYPE(x, X, T, type)                                                             \
    DEFINE(p##x##gemm, GEMM, T, multiply, "P" X "GEMM", type, GEMM_ARGUMENTS)                      \
    DEFINE(p##x##geadd, GEADD, T, add, "P" X "GEADD", type, GEADD_ARGUMENTS)                       \
    DEFINE(p##x##tradd, TRADD, T, add_triangle, "P" X "TRADD", type, TRADD_ARGUMENTS)              \
    DEFINE(p##x##trmm, TRMM, T, work_in_place, "P" X "TRMM", type, MULTIPLY, TRMM_ARGUMENTS)       \
    DEFINE(p##x##trsm, TRMM, T, work_in_place, "P" X "TRSM", type, SOLVE, TRMM_ARGUMENTS)          \
    DEFINE(Cp##x##gemr2d, C_GEMR2D, T, move, "P" X "GEMR2D", type, GEMR2D_ARGUMENTS)               \
    DEFINE(p##x##gemr2d, GEMR2D, T, weft_Cp##x##gemr2d, BY_VALUE)                                  \
    DEFINE(Cp##x##trmr2d, C_TRMR2D, T, move_trapezoid, "P" X "TRMR2D", type, TRMR2D_ARGUMENTS)     \
    DEFINE(p##x##trmr2d, TRMR2D, T, weft_Cp##x##trmr2d, uplo, diag, BY_VALUE)                      \
    DEFINE_SYMMETRIC(p##x##sy, "P" X "SY", T, type, WEFT_SYMMETRIC)

#define DEFINE_SYMMETRIC(stem, STEM, T, type, structure)                                           \
    DEFINE(stem##mm, SYMM, T, multiply_symmetric, STEM "MM", type, structure, SYMM_ARGUMENTS)      \
    DEFINE(stem##rk, SYRK, T, update_symmetric, STEM "RK", type, structure, false, SYRK_AS_SYR2K)  \
    DEFINE(stem##r2k, SYR2K, T, update_symmetric, STEM "R2K", type, structure, true,               \
           SYR2K_ARGUMENTS)
// clang-format on

DEFINE_FOR_TYPE(s, "S", float, WEFT_FLOAT32)
DEFINE_FOR_TYPE(d, "D", double, WEFT_FLOAT64)
DEFINE_FOR_TYPE(c, "C", void, WEFT_COMPLEX64)
DEFINE_FOR_TYPE(z, "Z", void, WEFT_COMPLEX128)
DEFINE_SYMMETRIC(pche, "PCHE", void, WEFT_COMPLEX64, WEFT_HERMITIAN)
DEFINE_SYMMETRIC(pzhe, "PZHE", void, WEFT_COMPLEX128, WEFT_HERMITIAN)

DEFINE(pstran, TRAN, float, transpose, "PSTRAN", WEFT_FLOAT32, WEFT_OP_T, TRAN_ARGUMENTS)
DEFINE(pdtran, TRAN, double, transpose, "PDTRAN", WEFT_FLOAT64, WEFT_OP_T, TRAN_ARGUMENTS)
DEFINE(pctranu, TRAN, void, transpose, "PCTRANU", WEFT_COMPLEX64, WEFT_OP_T, TRAN_ARGUMENTS)
DEFINE(pztranu, TRAN, void, transpose, "PZTRANU", WEFT_COMPLEX128, WEFT_OP_T, TRAN_ARGUMENTS)
DEFINE(pctranc, TRAN, void, transpose, "PCTRANC", WEFT_COMPLEX64, WEFT_OP_C, TRAN_ARGUMENTS)
DEFINE(pztranc, TRAN, void, transpose, "PZTRANC", WEFT_COMPLEX128, WEFT_OP_C, TRAN_ARGUMENTS)

/* Fortran compilers add an underscore. */
#define FORTRAN_NAME(routine, family, KIND, T)                                                     \
    WEFT_PBLAS_API void weft_##routine##_(WEFT_##KIND##_PARAMETERS(T)) {                           \
        weft_##routine(KIND##_ARGUMENTS);                                                          \
    }
FOR_EACH_FORTRAN_ROUTINE(FORTRAN_NAME)
