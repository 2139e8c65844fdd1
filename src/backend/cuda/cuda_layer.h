/* What the files of the CUDA layer share. It uses the driver API, and no runtime library. */
#pragma once

#include "backend/device/api.h"
#include "base/library.h"

#include <cuda.h>

// clang-format off
#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuDeviceGet) X(cuDeviceGetAttribute)                  \
    X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDeviceGetPCIBusId) X(cuDeviceGetUuid_v2)            \
    X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxRetain) X(cuDeviceTotalMem)                   \
    X(cuDriverGetVersion) X(cuEventCreate) X(cuEventDestroy) X(cuEventQuery) X(cuEventRecord)      \
    X(cuEventSynchronize) X(cuGetErrorString) X(cuInit) X(cuLaunchKernel) X(cuMemAlloc)            \
    X(cuMemFree) X(cuMemFreeHost) X(cuMemGetInfo) X(cuMemHostAlloc) X(cuMemcpyDtoHAsync)           \
    X(cuMemcpyHtoDAsync) X(cuMemsetD32Async) X(cuModuleGetFunction) X(cuModuleLoadData)            \
    X(cuModuleUnload) X(cuPointerGetAttribute) X(cuStreamCreateWithPriority) X(cuStreamDestroy)    \
    X(cuStreamSynchronize) X(cuStreamWaitEvent)
// clang-format on

typedef struct {
    CUDA_FUNCTIONS(LIBRARY_POINTER)
} CudaFunctions;

extern CudaFunctions cuda;

typedef struct {
    CUdevice device;
    CUcontext context;
    CUstream streams[STREAMS];
    int architecture;
    void *blas; /* a cublasHandle_t, once it is needed */
} CudaSession;

weft_status cuda_check(const char *function, CUresult code);

#define CUDA(function, ...) cuda_check(#function, cuda.function(__VA_ARGS__))

/* The session's context is current only between these two, so any thread may call, and the host
 * program's own current context stays as it was. Leaving passes its argument on. */
weft_status cuda_enter(const CudaSession *session);
weft_status cuda_leave(weft_status status);

#define CUDA_WITHIN(session, call)                                                                 \
    (cuda_enter(session) == WEFT_OK ? cuda_leave(call) : WEFT_ERROR_DEVICE)

weft_status cuda_count(int *devices);
weft_status cuda_describe(int number, DeviceFacts *facts);
weft_status cuda_open(int number, DeviceSession **session);
void cuda_close(DeviceSession *session);

weft_status cuda_open_blas(DeviceSession *session);
weft_status cuda_gemm(DeviceSession *session, const GemmTask *task, const GemmBuffers *buffers);
/* With the context current. */
void cuda_close_blas(CudaSession *session);
