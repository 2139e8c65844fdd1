/* Memory, transfers, events and kernels on CUDA. */
#include "backend/device/api.h"
#include "base/status.h"

#ifdef WEFT_HAS_CUDA
#include "backend/cuda/cuda_layer.h"

#include <stdlib.h>
#include <string.h>

#define CALL(session, function, ...)                                                               \
    CUDA_WITHIN(session, cuda_check(#function, cuda.function(__VA_ARGS__)))

/* For what frees something. Its failure would only hide the message of an earlier one. */
#define CALL_QUIETLY(session, function, ...)                                                       \
    do {                                                                                           \
        if (cuda.cuCtxPushCurrent(native_context(session)) == CUDA_SUCCESS) {                      \
            cuda.function(__VA_ARGS__);                                                            \
            cuda_leave(WEFT_OK);                                                                   \
        }                                                                                          \
    } while (0)

_Static_assert(sizeof(CUdeviceptr) == sizeof(void *), "a buffer must fit a pointer");

typedef struct {
    CUmodule module;
    CUfunction function;
} Kernel;

static CUstream queue(DeviceSession *session, Stream stream) {
    return ((CudaSession *)session)->streams[stream];
}

static CUdeviceptr pointer(DeviceAddress address) {
    return (CUdeviceptr)address_pointer(address);
}

static void *native_context(DeviceSession *session) {
    return ((CudaSession *)session)->context;
}

static weft_status hold(DeviceSession *session) {
    return cuda_enter(session);
}

static void let_go(void) {
    cuda_leave(WEFT_OK);
}

static void *native_stream(DeviceSession *session, Stream stream) {
    return queue(session, stream);
}

static weft_status free_bytes(DeviceSession *session, int64_t *bytes) {
    size_t unused = 0;
    size_t total = 0;
    TRY(CALL(session, cuMemGetInfo, &unused, &total));
    *bytes = (int64_t)unused;
    return WEFT_OK;
}

static weft_status allocate(DeviceSession *session, int64_t bytes, void **buffer) {
    CUdeviceptr memory = 0;
    TRY(CALL(session, cuMemAlloc, &memory, (size_t)bytes));
    memcpy(buffer, &memory, sizeof memory);
    return WEFT_OK;
}

static void release(DeviceSession *session, void *buffer) {
    CALL_QUIETLY(session, cuMemFree, (CUdeviceptr)buffer);
}

static weft_status subdivide(DeviceSession *session, DeviceAddress start, int64_t bytes,
                             void **part) {
    (void)session;
    (void)bytes;
    *part = address_pointer(start);
    return WEFT_OK;
}

static void release_part(DeviceSession *session, void *part) {
    (void)session;
    (void)part;
}

/* Managed and page-locked memory can be reached from any device. */
static weft_status check_address(CUdevice own, CUdeviceptr address, const char *which) {
    unsigned kind = 0;
    unsigned is_managed = 0;
    int number = 0;
    CUdevice owner = own;
    if (cuda.cuPointerGetAttribute(&kind, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) !=
        CUDA_SUCCESS) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the matrix's %s byte is not in device memory", which);
    }
    TRY(CUDA(cuPointerGetAttribute, &is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address));
    if (kind == CU_MEMORYTYPE_DEVICE && !is_managed) {
        TRY(CUDA(cuPointerGetAttribute, &number, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address));
        TRY(CUDA(cuDeviceGet, &owner, number));
    }
    return owner == own
               ? WEFT_OK
               : FAIL(WEFT_ERROR_ARGUMENT,
                      "the buffer lies on cuda device %d, which is not this rank's", number);
}

static weft_status check_buffer(DeviceSession *session, DeviceAddress start, int64_t bytes) {
    const CUdevice own = ((CudaSession *)session)->device;
    TRY(CUDA_WITHIN(session, check_address(own, pointer(start), "first")));
    return CUDA_WITHIN(session,
                       check_address(own, pointer(address_plus(start, bytes - 1)), "last"));
}

/* Not write-combined, since the host also reads these buffers. */
static weft_status pin(DeviceSession *session, int64_t bytes, Pinned *pinned) {
    TRY(CALL(session, cuMemHostAlloc, &pinned->handle, (size_t)bytes, 0));
    pinned->memory = pinned->handle;
    return WEFT_OK;
}

static void unpin(DeviceSession *session, const Pinned *pinned) {
    CALL_QUIETLY(session, cuMemFreeHost, pinned->handle);
}

static weft_status upload(DeviceSession *session, Stream stream, DeviceAddress target,
                          const void *pinned, int64_t bytes) {
    return CALL(session, cuMemcpyHtoDAsync, pointer(target), pinned, (size_t)bytes,
                queue(session, stream));
}

static weft_status download(DeviceSession *session, Stream stream, void *pinned,
                            DeviceAddress source, int64_t bytes) {
    return CALL(session, cuMemcpyDtoHAsync, pinned, pointer(source), (size_t)bytes,
                queue(session, stream));
}

static weft_status clear(DeviceSession *session, Stream stream, DeviceAddress target,
                         int64_t bytes) {
    return CALL(session, cuMemsetD32Async, pointer(target), 0, (size_t)bytes / sizeof(uint32_t),
                queue(session, stream));
}

static weft_status drain(DeviceSession *session, Stream stream) {
    return CALL(session, cuStreamSynchronize, queue(session, stream));
}

static weft_status mark(DeviceSession *session, Stream stream, void **event) {
    if (!*event) {
        CUevent made = NULL;
        TRY(CALL(session, cuEventCreate, &made, CU_EVENT_DISABLE_TIMING));
        *event = made;
    }
    return CALL(session, cuEventRecord, *event, queue(session, stream));
}

static weft_status await(DeviceSession *session, Stream stream, void *event) {
    return CALL(session, cuStreamWaitEvent, queue(session, stream), event, 0);
}

static weft_status poll(DeviceSession *session, void *event, bool *has_passed) {
    TRY(cuda_enter(session));
    const CUresult code = cuda.cuEventQuery(event);
    *has_passed = code == CUDA_SUCCESS;
    return cuda_leave(code == CUDA_ERROR_NOT_READY ? WEFT_OK : cuda_check("cuEventQuery", code));
}

static weft_status wait(DeviceSession *session, void *event) {
    return CALL(session, cuEventSynchronize, event);
}

static void forget(DeviceSession *session, void *event) {
    CALL_QUIETLY(session, cuEventDestroy, event);
}

static void discard(DeviceSession *session, void *kernel) {
    if (((Kernel *)kernel)->module) {
        CALL_QUIETLY(session, cuModuleUnload, ((Kernel *)kernel)->module);
    }
    free(kernel);
}

static weft_status load(Kernel *kernel, const char *cubin, const char *name) {
    TRY(CUDA(cuModuleLoadData, &kernel->module, cubin));
    return CUDA(cuModuleGetFunction, &kernel->function, kernel->module, name);
}

static weft_status compile(DeviceSession *session, const char *source, const char *name,
                           void **kernel) {
    Kernel *made = calloc(1, sizeof *made);
    if (!made) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a kernel");
    }
    char *cubin = NULL;
    weft_status status = cuda_translate(source, ((CudaSession *)session)->architecture, &cubin);
    status = status == WEFT_OK ? CUDA_WITHIN(session, load(made, cubin, name)) : status;
    free(cubin);
    if (status != WEFT_OK) {
        discard(session, made);
        return status;
    }
    *kernel = made;
    return WEFT_OK;
}

static weft_status launch(DeviceSession *session, Stream stream, const Launch *work) {
    void *values[MOST_KERNEL_ARGUMENTS];
    for (int i = 0; i < MOST_KERNEL_ARGUMENTS; i++) {
        values[i] = (void *)work->arguments[i].value;
    }
    return CALL(session, cuLaunchKernel, ((const Kernel *)work->kernel)->function,
                (unsigned)work->groups, 1, 1, (unsigned)work->threads, 1, 1, 0,
                queue(session, stream), values, NULL);
}

const char cuda_folder[] = WEFT_CUDA_FOLDER;

const DeviceApi cuda_api = {
    .name = "cuda",
    .shares_buffers = true,
    .count = cuda_count,
    .describe = cuda_describe,
    .open = cuda_open,
    .close = cuda_close,
    .native_context = native_context,
    .hold = hold,
    .let_go = let_go,
    .native_stream = native_stream,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .subdivide = subdivide,
    .release_part = release_part,
    .check_buffer = check_buffer,
    .pin = pin,
    .unpin = unpin,
    .upload = upload,
    .download = download,
    .clear = clear,
    .drain = drain,
    .mark = mark,
    .await = await,
    .poll = poll,
    .wait = wait,
    .forget = forget,
    .compile = compile,
    .discard = discard,
    .launch = launch,
    .open_blas = cuda_open_blas,
    .gemm = cuda_gemm,
};
#else
static weft_status count(int *devices) {
    *devices = 0;
    return FAIL(WEFT_ERROR_UNAVAILABLE, "Weft was built without the CUDA toolkit");
}

weft_status cuda_translate(const char *source, int architecture, char **cubin) {
    (void)source;
    (void)architecture;
    *cubin = NULL;
    return count(&(int){0});
}

const char cuda_folder[] = "";

const DeviceApi cuda_api = {.name = "cuda", .count = count};
#endif
