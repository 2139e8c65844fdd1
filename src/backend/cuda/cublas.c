/* Dense products through cuBLAS. Its default math mode keeps each type's full precision, and uses
 * the FP64 tensor cores where there are any. */
#ifdef WEFT_HAS_CUDA
#include "backend/cuda/cuda_layer.h"

#include "base/element.h"

#include <cublas_v2.h>

/* The 64-bit interface takes any size and stride. */
// clang-format off
#define CUBLAS_FUNCTIONS(X)                                                                        \
    X(cublasCreate) X(cublasDestroy) X(cublasGetStatusString) X(cublasSetStream)                   \
    X(cublasSgemm_64) X(cublasDgemm_64) X(cublasCgemm_64) X(cublasZgemm_64)
// clang-format on

static struct { CUBLAS_FUNCTIONS(LIBRARY_POINTER) } cublas;

static weft_status check(const char *function, cublasStatus_t code) {
    if (code == CUBLAS_STATUS_SUCCESS) {
        return WEFT_OK;
    }
    return FAIL(code == CUBLAS_STATUS_ALLOC_FAILED ? WEFT_ERROR_MEMORY : WEFT_ERROR_DEVICE,
                "%s failed: %s", function, cublas.cublasGetStatusString(code));
}

#define CUBLAS(function, ...) check(#function, cublas.function(__VA_ARGS__))

void cuda_close_blas(CudaSession *session) {
    if (session->blas) {
        cublas.cublasDestroy(session->blas);
        session->blas = NULL;
    }
}

/* A handle belongs to the context that is current when it is made. */
static weft_status create_handle(CudaSession *self) {
    cublasHandle_t handle = NULL;
    TRY(CUBLAS(cublasCreate, &handle));
    self->blas = handle;
    const weft_status status = CUBLAS(cublasSetStream, handle, self->streams[STREAM_COMPUTE]);
    if (status != WEFT_OK) {
        cuda_close_blas(self);
    }
    return status;
}

weft_status cuda_open_blas(DeviceSession *session) {
#define SYMBOL(function) LIBRARY_SYMBOL(cublas, function)
    static const LibrarySymbol symbols[] = {CUBLAS_FUNCTIONS(SYMBOL){0}};
    static Library library = {"libcublas.so." WEFT_CUDA_RELEASE, cuda_folder, .symbols = symbols};
    CudaSession *self = session;
    TRY(library_load(&library));
    return self->blas ? WEFT_OK : CUDA_WITHIN(self, create_handle(self));
}

static cublasOperation_t operation(weft_op op) {
    return op == WEFT_OP_N ? CUBLAS_OP_N : op == WEFT_OP_T ? CUBLAS_OP_T : CUBLAS_OP_C;
}

/* In the default pointer mode the scalars are the host's, and are read before the call returns. */
static weft_status multiply(cublasHandle_t handle, const GemmTask *task) {
    union {
        float s;
        double d;
        cuComplex c;
        cuDoubleComplex z;
    } alpha, beta;
    element_store(task->type, &alpha, 0, task->alpha);
    element_store(task->type, &beta, 0, task->beta);
#define GEMM(function, member)                                                                     \
    CUBLAS(function, handle, operation(task->op_a), operation(task->op_b), task->m, task->n,       \
           task->k, &alpha.member, task->a, task->a_stride, task->b, task->b_stride, &beta.member, \
           task->c, task->c_stride)
    return task->type == WEFT_FLOAT32     ? GEMM(cublasSgemm_64, s)
           : task->type == WEFT_FLOAT64   ? GEMM(cublasDgemm_64, d)
           : task->type == WEFT_COMPLEX64 ? GEMM(cublasCgemm_64, c)
                                          : GEMM(cublasZgemm_64, z);
}

weft_status cuda_gemm(DeviceSession *session, const GemmTask *task, const GemmBuffers *buffers) {
    (void)buffers; /* the task's pointers are CUDA's own */
    const CudaSession *self = session;
    return CUDA_WITHIN(self, multiply(self->blas, task));
}
#endif
