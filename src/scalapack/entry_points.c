/* The routines of weft_pblas.h. They only gather their arguments into a Call. */
#include "scalapack/compute.h"
#include "scalapack/descriptor.h"
#include "scalapack/redistribute.h"
#include "scalapack/routines.h"

/* Not toupper, which depends on the program's locale. */
static weft_op read_flag(const char *flag) {
    const unsigned char letter = (unsigned char)*flag;
    return (weft_op)(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
}

static weft_scalar read_scalar(weft_type type, const void *value) {
    const float *singles = value;
    const double *doubles = value;
    switch (type) {
    case WEFT_FLOAT32:
        return weft_real(singles[0]);
    case WEFT_FLOAT64:
        return weft_real(doubles[0]);
    case WEFT_COMPLEX64:
        return (weft_scalar){singles[0], singles[1]};
    default:
        return (weft_scalar){doubles[0], doubles[1]};
    }
}

/* Adds the arguments that all PBLAS routines have, and runs the call. */
static void complete(Call *call, WEFT_TRAN_PARAMETERS(void)) {
    call->sizes[M] = *m;
    call->sizes[N] = *n;
    call->alpha = read_scalar(call->type, alpha);
    call->beta = read_scalar(call->type, beta);
    operand_read(&call->operands[A], a, *ia, *ja, desca);
    operand_read(&call->operands[C], c, *ic, *jc, descc);
    compute_on_one_grid(call);
}

static void multiply(const char *name, weft_type type, WEFT_GEMM_PARAMETERS(void)) {
    static const Positions positions = {{1, 2}, {3, 4, 5}, .descriptors = {10, 14, 19}};
    Call call = {name,
                 &positions,
                 &operations[MULTIPLY],
                 type,
                 .ops = {read_flag(transa), read_flag(transb)},
                 .sizes[K] = *k};
    operand_read(&call.operands[B], b, *ib, *jb, descb);
    complete(&call, TRAN_ARGUMENTS);
}

static void add(const char *name, weft_type type, WEFT_GEADD_PARAMETERS(void)) {
    static const Positions positions = {{1}, {2, 3}, .descriptors = {[A] = 8, [C] = 13}};
    const weft_op op = read_flag(trans);
    const Operation *operation = &operations[op == WEFT_OP_N ? REDISTRIBUTE : TRANSPOSE];
    Call call = {name, &positions, operation, type, .ops = {op, WEFT_OP_N}};
    complete(&call, TRAN_ARGUMENTS);
}

static void transpose(const char *name, weft_type type, weft_op op, WEFT_TRAN_PARAMETERS(void)) {
    static const Positions positions = {.sizes = {1, 2}, .descriptors = {[A] = 7, [C] = 12}};
    Call call = {name, &positions, &operations[TRANSPOSE], type, .ops = {op, WEFT_OP_N}};
    complete(&call, TRAN_ARGUMENTS);
}

#define DEFINE_FOR_TYPE(letter, LETTER, T, type)                                                   \
    void weft_p##letter##gemm(WEFT_GEMM_PARAMETERS(T)) {                                           \
        multiply("P" LETTER "GEMM", type, GEMM_ARGUMENTS);                                         \
    }                                                                                              \
    void weft_p##letter##geadd(WEFT_GEADD_PARAMETERS(T)) {                                         \
        add("P" LETTER "GEADD", type, GEADD_ARGUMENTS);                                            \
    }                                                                                              \
    void weft_Cp##letter##gemr2d(WEFT_C_GEMR2D_PARAMETERS(T)) {                                    \
        redistribute("P" LETTER "GEMR2D", type, m, n, (MatrixArguments){a, ia, ja, desca},         \
                     (MatrixArguments){b, ib, jb, descb}, context);                                \
    }                                                                                              \
    void weft_p##letter##gemr2d(WEFT_GEMR2D_PARAMETERS(T)) {                                       \
        weft_Cp##letter##gemr2d(*m, *n, a, *ia, *ja, desca, b, *ib, *jb, descb, *context);         \
    }

DEFINE_FOR_TYPE(s, "S", float, WEFT_FLOAT32)
DEFINE_FOR_TYPE(d, "D", double, WEFT_FLOAT64)
DEFINE_FOR_TYPE(c, "C", void, WEFT_COMPLEX64)
DEFINE_FOR_TYPE(z, "Z", void, WEFT_COMPLEX128)

#define DEFINE_TRANSPOSE(routine, name, T, type, op)                                               \
    void weft_##routine(WEFT_TRAN_PARAMETERS(T)) {                                                 \
        transpose(name, type, op, TRAN_ARGUMENTS);                                                 \
    }

DEFINE_TRANSPOSE(pstran, "PSTRAN", float, WEFT_FLOAT32, WEFT_OP_T)
DEFINE_TRANSPOSE(pdtran, "PDTRAN", double, WEFT_FLOAT64, WEFT_OP_T)
DEFINE_TRANSPOSE(pctranu, "PCTRANU", void, WEFT_COMPLEX64, WEFT_OP_T)
DEFINE_TRANSPOSE(pztranu, "PZTRANU", void, WEFT_COMPLEX128, WEFT_OP_T)
DEFINE_TRANSPOSE(pctranc, "PCTRANC", void, WEFT_COMPLEX64, WEFT_OP_C)
DEFINE_TRANSPOSE(pztranc, "PZTRANC", void, WEFT_COMPLEX128, WEFT_OP_C)

/* Fortran compilers add an underscore. */
#define FORTRAN_NAME(routine, family, KIND, T)                                                     \
    WEFT_PBLAS_API void weft_##routine##_(WEFT_##KIND##_PARAMETERS(T)) {                           \
        weft_##routine(KIND##_ARGUMENTS);                                                          \
    }
FOR_EACH_FORTRAN_ROUTINE(FORTRAN_NAME)
