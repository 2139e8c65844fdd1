/* Finding and opening CUDA devices. */
#ifdef WEFT_HAS_CUDA
#include "backend/cuda/cuda_layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

CudaFunctions cuda;

static const char *error_text(CUresult code) {
    const char *text = NULL;
    cuda.cuGetErrorString(code, &text);
    return text ? text : "no description";
}

weft_status cuda_check(const char *function, CUresult code) {
    if (code == CUDA_SUCCESS) {
        return WEFT_OK;
    }
    return FAIL(code == CUDA_ERROR_OUT_OF_MEMORY ? WEFT_ERROR_MEMORY : WEFT_ERROR_DEVICE,
                "%s failed with error %d: %s", function, (int)code, error_text(code));
}

weft_status cuda_enter(const CudaSession *session) {
    return CUDA(cuCtxPushCurrent, session->context);
}

weft_status cuda_leave(weft_status status) {
    CUcontext context = NULL;
    cuda.cuCtxPopCurrent(&context);
    return status;
}

weft_status cuda_count(int *devices) {
#define SYMBOL(function) LIBRARY_SYMBOL(cuda, function)
    static const LibrarySymbol symbols[] = {CUDA_FUNCTIONS(SYMBOL){0}};
    static Library library = {.file = "libcuda.so.1", .symbols = symbols};
    TRY(library_load(&library));
    if (CUDA(cuInit, 0) != WEFT_OK || CUDA(cuDeviceGetCount, devices) != WEFT_OK) {
        return WEFT_ERROR_UNAVAILABLE;
    }
    return *devices > 0 ? WEFT_OK : FAIL(WEFT_ERROR_UNAVAILABLE, "libcuda.so.1 lists no device");
}

static weft_status find_architecture(CUdevice device, int *architecture) {
    int major = 0;
    int minor = 0;
    TRY(CUDA(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    TRY(CUDA(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    *architecture = 10 * major + minor;
    return WEFT_OK;
}

static weft_status identify(CUdevice device, DeviceFacts *facts) {
    CUuuid uuid;
    int driver = 0;
    TRY(CUDA(cuDeviceGetName, facts->name, sizeof facts->name - 1, device));
    TRY(CUDA(cuDeviceGetPCIBusId, facts->pci_address, sizeof facts->pci_address - 1, device));
    /* Only this version tells the slices of a GPU apart. */
    TRY(CUDA(cuDeviceGetUuid_v2, &uuid, device));
    memcpy(facts->uuid, &uuid, sizeof facts->uuid);
    TRY(CUDA(cuDriverGetVersion, &driver));
    snprintf(facts->software, sizeof facts->software, "driver for CUDA %d.%d, toolkit %d.%d",
             driver / 1000, driver % 1000 / 10, CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
    return WEFT_OK;
}

weft_status cuda_describe(int number, DeviceFacts *facts) {
    *facts =
        (DeviceFacts){.gemm_reach = INT64_MAX, .alignment = 256, .lanes = 32, .has_float64 = true};
    CUdevice device = 0;
    size_t memory = 0;
    int shared = 0;
    TRY(CUDA(cuDeviceGet, &device, number));
    TRY(identify(device, facts));
    TRY(CUDA(cuDeviceTotalMem, &memory, device));
    TRY(CUDA(cuDeviceGetAttribute, &shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,
             device));
    TRY(CUDA(cuDeviceGetAttribute, &facts->units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
             device));
    TRY(CUDA(cuDeviceGetAttribute, &facts->most_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
             device));
    facts->memory_bytes = facts->largest_buffer = (int64_t)memory;
    facts->shared_bytes = shared;
    return find_architecture(device, &facts->architecture);
}

/* Non-blocking streams do not wait for the default stream, which the host program may be using. The
 * kernels that pack and unpack go ahead of a running product, since other ranks wait for them. */
static weft_status create_streams(CudaSession *self) {
    enum { USUAL = 0, URGENT = -1 };
    for (Stream stream = 0; stream < STREAMS; stream++) {
        TRY(CUDA(cuStreamCreateWithPriority, &self->streams[stream], CU_STREAM_NON_BLOCKING,
                 stream == STREAM_COMPUTE ? USUAL : URGENT));
    }
    return WEFT_OK;
}

/* The primary context is the one that the runtime API uses, so cudaMalloc's memory is valid here.
 */
weft_status cuda_open(int number, DeviceSession **session) {
    CudaSession *self = *session = calloc(1, sizeof *self);
    if (!self) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a device");
    }
    TRY(CUDA(cuDeviceGet, &self->device, number));
    TRY(find_architecture(self->device, &self->architecture));
    TRY(CUDA(cuDevicePrimaryCtxRetain, &self->context, self->device));
    return CUDA_WITHIN(self, create_streams(self));
}

void cuda_close(DeviceSession *session) {
    CudaSession *self = session;
    if (self->context && cuda.cuCtxPushCurrent(self->context) == CUDA_SUCCESS) {
        cuda_close_blas(self);
        for (Stream stream = 0; stream < STREAMS && self->streams[stream]; stream++) {
            cuda.cuStreamDestroy(self->streams[stream]);
        }
        cuda_leave(WEFT_OK);
    }
    if (self->context) {
        cuda.cuDevicePrimaryCtxRelease(self->device);
    }
    free(self);
}
#endif
