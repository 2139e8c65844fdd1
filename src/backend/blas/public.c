/* The adapter as weft.h offers it, to the command, the drop-in and other programs. */
#include "backend/blas/blas.h"
#include "base/integers.h"
#include "base/status.h"

static bool is_op(weft_op op) {
    return op == WEFT_OP_N || op == WEFT_OP_T || op == WEFT_OP_C;
}

/* BLAS itself would print, or end the program. */
static weft_status check(const GemmTask *task) {
    if (weft_type_size(task->type) == 0 || !is_op(task->op_a) || !is_op(task->op_b)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "a local product has an unknown type or op");
    }
    if (task->m < 0 || task->n < 0 || task->k < 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "a local product has a negative size");
    }
    if (task->a_stride < larger(task->op_a == WEFT_OP_N ? task->m : task->k, 1) ||
        task->b_stride < larger(task->op_b == WEFT_OP_N ? task->k : task->n, 1) ||
        task->c_stride < larger(task->m, 1)) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "a stride of a local product is less than 1, or than its matrix's rows");
    }
    return WEFT_OK;
}

weft_status weft_blas_gemm(weft_type type, weft_op op_a, weft_op op_b, int64_t m, int64_t n,
                           int64_t k, weft_scalar alpha, const void *a, int64_t a_stride,
                           const void *b, int64_t b_stride, weft_scalar beta, void *c,
                           int64_t c_stride) {
    const GemmTask task = {type, op_a, op_b, m, n,        k,        alpha,
                           beta, a,    b,    c, a_stride, b_stride, c_stride};
    TRY(check(&task));
    TRY(blas_open());
    blas_gemm(&task);
    return WEFT_OK;
}

weft_status weft_blas_set_threads(int count) {
    if (count < 1) {
        return FAIL(WEFT_ERROR_ARGUMENT, "BLAS's threads are %d: it must be at least 1", count);
    }
    TRY(blas_open());
    blas_set_threads(count);
    return WEFT_OK;
}

int weft_blas_most_callers(void) {
    return blas_open() == WEFT_OK ? blas_most_callers() : 0;
}
