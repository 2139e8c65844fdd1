/* Dense products through CLBlast. */
#ifdef WEFT_HAS_OPENCL
#include "backend/opencl/opencl.h"

#include "base/element.h"

#include <clblast_c.h>

#define CLBLAST_FUNCTIONS(X) X(CLBlastSgemm) X(CLBlastDgemm) X(CLBlastCgemm) X(CLBlastZgemm)

static struct { CLBLAST_FUNCTIONS(LIBRARY_POINTER) } clblast;

weft_status opencl_open_blas(DeviceSession *session) {
    (void)session;
#define SYMBOL(function) LIBRARY_SYMBOL(clblast, function)
    static const LibrarySymbol symbols[] = {CLBLAST_FUNCTIONS(SYMBOL){0}};
    static Library library = {"libclblast.so.1", WEFT_CLBLAST_FOLDER, .symbols = symbols};
    return library_load(&library);
}

static CLBlastTranspose transposition(weft_op op) {
    return op == WEFT_OP_N   ? CLBlastTransposeNo
           : op == WEFT_OP_T ? CLBlastTransposeYes
                             : CLBlastTransposeConjugate;
}

static size_t first_element(const GemmTask *task, void *buffer, const void *pointer) {
    return (size_t)(address_of(buffer, pointer).offset / elements[task->type].bytes);
}

weft_status opencl_gemm(DeviceSession *session, const GemmTask *task, const GemmBuffers *buffers) {
    cl_command_queue *queue = &((OpenclSession *)session)->queues[STREAM_COMPUTE];
    union {
        cl_float s;
        cl_double d;
        cl_float2 c;
        cl_double2 z;
    } alpha = {0}, beta = {0};
    element_store(task->type, &alpha, 0, task->alpha);
    element_store(task->type, &beta, 0, task->beta);
#define GEMM(function, member)                                                                     \
    opencl_check(#function,                                                                        \
                 clblast.function(                                                                 \
                     CLBlastLayoutColMajor, transposition(task->op_a), transposition(task->op_b),  \
                     (size_t)task->m, (size_t)task->n, (size_t)task->k, alpha.member, buffers->a,  \
                     first_element(task, buffers->a, task->a), (size_t)task->a_stride, buffers->b, \
                     first_element(task, buffers->b, task->b), (size_t)task->b_stride,             \
                     beta.member, buffers->c, first_element(task, buffers->c, task->c),            \
                     (size_t)task->c_stride, queue, NULL))
    TRY(task->type == WEFT_FLOAT32     ? GEMM(CLBlastSgemm, s)
        : task->type == WEFT_FLOAT64   ? GEMM(CLBlastDgemm, d)
        : task->type == WEFT_COMPLEX64 ? GEMM(CLBlastCgemm, c)
                                       : GEMM(CLBlastZgemm, z));
    return OPENCL(clFlush, *queue);
}
#endif
