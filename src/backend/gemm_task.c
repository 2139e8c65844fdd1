#include "backend/backend.h"

#include "base/element.h"

/* The bytes to `count` rows or columns further on in op(X). */
static int64_t skip(const GemmTask *task, bool along_stored_columns, int64_t stride,
                    int64_t count) {
    return count * (along_stored_columns ? 1 : stride) * elements[task->type].bytes;
}

GemmTask gemm_rows(const GemmTask *task, int64_t start, int64_t size) {
    GemmTask part = *task;
    part.m = size;
    part.a = (const char *)task->a + skip(task, task->op_a == WEFT_OP_N, task->a_stride, start);
    part.c = (char *)task->c + skip(task, true, task->c_stride, start);
    return part;
}

GemmTask gemm_columns(const GemmTask *task, int64_t start, int64_t size) {
    GemmTask part = *task;
    part.n = size;
    part.b = (const char *)task->b + skip(task, task->op_b != WEFT_OP_N, task->b_stride, start);
    part.c = (char *)task->c + skip(task, false, task->c_stride, start);
    return part;
}

GemmTask gemm_terms(const GemmTask *task, int64_t start, int64_t size) {
    GemmTask part = *task;
    part.k = size;
    part.a = (const char *)task->a + skip(task, task->op_a != WEFT_OP_N, task->a_stride, start);
    part.b = (const char *)task->b + skip(task, task->op_b == WEFT_OP_N, task->b_stride, start);
    part.beta = start == 0 ? task->beta : weft_real(1);
    return part;
}
