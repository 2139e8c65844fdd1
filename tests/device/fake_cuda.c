/* Stands in for libcuda and libcublas, so that the CUDA layer and the driver's events run without a
 * GPU. It has two devices. It runs no kernel but the probe and, with fake_nvrtc.c, the copy.
 *
 * It is as unhelpful as the manual allows: queued work runs only when something waits for it, so a
 * missing dependency gives a wrong result every time. Fresh memory holds NaN, the host cannot read
 * it, and a call that breaks a rule ends the program. FAKE_CUDA_MODE may hold these words:
 *
 *   INSTANT     it has an H100's memory and drops all work, which leaves the host's share
 *   SLICES      the devices are slices of one GPU, and have one address
 *   MANY        there are eight devices
 *   OVERTAKE    a stream that is waited for runs ahead of the one that waits, as far as it may
 *   BUSY        another process has the device to itself
 *   DROPPED     the toolkit no longer compiles for its architecture
 *   NO_HANDLE   cuBLAS does not start
 *   NO_GEMM     cuBLAS starts, and has no code for the device
 *   FAULT       all products but the probe's fail
 *   LAME        likewise, on the second device alone */
#ifdef WEFT_HAS_CUDA
#include "fake_cuda.h"

#include <cublas_v2.h>
#include <string.h>

enum { MOST_DEVICES = 8, MOST_BLOCKS = 256, POLLS_OF_A_WAIT = 20 };

#define DEVICES (fake_is_set("MANY") ? MOST_DEVICES : 2)

bool fake_is_set(const char *word) {
    const char *mode = getenv("FAKE_CUDA_MODE");
    return mode && strstr(mode, word);
}

static bool is_instant;

#define MEMORY_BYTES ((size_t)(is_instant ? 80 : 1) << 30)

typedef struct {
    int bytes; /* of an element, and negative for complex64 */
    char ops[2];
    int m, n, k, strides[3];
    void *matrices[3];
    double alpha[2], beta[2];
} Gemm;

typedef struct Work {
    struct Work *next;
    struct CUevent_st *awaited; /* a copy of the event as it was */
    void *target;
    const void *source; /* NULL clears the target */
    size_t bytes;
    Gemm gemm;
    void (*run)(const void *note);
    void *note;
} Work;

struct CUstream_st {
    Work *first, *last;
    long queued, done;
};

struct CUevent_st {
    CUstream stream;
    long position;
    int polls;
};

struct CUmod_st {
    bool has_source, is_double, is_complex, is_probe, is_copy;
};

struct cublasContext {
    CUstream stream;
};

static struct CUctx_st { int holders; } contexts[MOST_DEVICES];

static struct {
    char *memory;
    size_t bytes;
    bool is_pinned;
    int device;
} blocks[MOST_BLOCKS];

static _Thread_local int pushed, current;
static int objects;

static void *make(size_t bytes) {
    RULE(pushed > 0);
    void *object = calloc(1, bytes);
    RULE(object);
    objects++;
    return object;
}

static CUresult destroy(void *object) {
    RULE(pushed > 0 && object);
    free(object);
    objects--;
    return CUDA_SUCCESS;
}

__attribute__((destructor)) static void check_at_exit(void) {
    int holders = 0;
    for (int device = 0; device < MOST_DEVICES; device++) {
        holders += contexts[device].holders;
    }
    RULE(pushed == 0 && (objects == 0 || holders > 0));
}

/* ---- Devices and contexts ---- */

CUresult cuInit(unsigned flags) {
    RULE(flags == 0);
    is_instant = fake_is_set("INSTANT");
    return CUDA_SUCCESS;
}

/* NVRTC asks for this, to reach the driver's cache. */
CUresult cuGetExportTable(const void **table, const CUuuid *identity) {
    (void)identity;
    *table = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
    *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "not supported";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    *count = DEVICES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int number) {
    RULE(number >= 0 && number < DEVICES);
    *device = number;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    snprintf(name, (size_t)length, "Fake %c", 'A' + device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *address, int length, CUdevice device) {
    RULE(length >= 13);
    const int place = fake_is_set("SLICES") ? 0 : device;
    snprintf(address, (size_t)length, "0000:%02X:00.0", 0x3b + 0x60 * (place % 2) + place / 2);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    *uuid = (CUuuid){.bytes[9] = (char)('A' + device)};
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    (void)device;
    *bytes = MEMORY_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    (void)device;
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
                 ? (fake_is_set("DROPPED") ? 2 : 9)
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR    ? 0
             : attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK ? 48 << 10
                                                                            : 1024;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    if (fake_is_set("BUSY")) {
        return CUDA_ERROR_DEVICE_UNAVAILABLE;
    }
    *context = &contexts[device];
    contexts[device].holders++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    RULE(pushed == 0 && contexts[device].holders-- > 0);
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    RULE(context->holders > 0 && (pushed++ == 0 || context == &contexts[current]));
    current = (int)(context - contexts);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    RULE(pushed-- > 0);
    *context = contexts;
    return CUDA_SUCCESS;
}

int fake_current_device(void) {
    RULE(pushed > 0);
    return current;
}

/* ---- Memory ---- */

static char *add_block(size_t bytes, bool is_pinned) {
    int i = 0;
    while (blocks[i].memory) {
        RULE(++i < MOST_BLOCKS);
    }
    RULE(bytes > 0);
    blocks[i].memory = make(bytes);
    blocks[i].bytes = bytes;
    blocks[i].is_pinned = is_pinned;
    blocks[i].device = current;
    /* Untouched pages would all be the system's one page of zeros, which is always in cache. */
    return is_instant && !is_pinned ? blocks[i].memory
                                    : memset(blocks[i].memory, is_instant ? 0x3f : 0xff, bytes);
}

static int find_block(uintptr_t address, size_t bytes, bool is_pinned) {
    int i = 0;
    while (!blocks[i].memory || address - (uintptr_t)blocks[i].memory >= blocks[i].bytes) {
        RULE(++i < MOST_BLOCKS);
    }
    RULE(blocks[i].is_pinned == is_pinned);
    RULE(address + bytes <= (uintptr_t)blocks[i].memory + blocks[i].bytes);
    return i;
}

char *fake_memory(CUdeviceptr pointer, size_t bytes) {
    char *memory = blocks[find_block(pointer - DEVICE_TAG, bytes, false)].memory;
    return memory + (pointer - DEVICE_TAG - (uintptr_t)memory);
}

static CUresult remove_block(uintptr_t address, bool is_pinned) {
    const int i = find_block(address, 1, is_pinned);
    char *memory = blocks[i].memory;
    RULE((uintptr_t)memory == address);
    blocks[i].memory = NULL;
    return destroy(memory);
}

CUresult cuMemGetInfo(size_t *unused, size_t *total) {
    RULE(pushed > 0);
    *unused = *total = MEMORY_BYTES;
    for (int i = 0; i < MOST_BLOCKS; i++) {
        *unused -= blocks[i].memory && !blocks[i].is_pinned ? blocks[i].bytes : 0;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t bytes) {
    size_t unused = 0;
    cuMemGetInfo(&unused, &(size_t){0});
    if (bytes > unused) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *pointer = (uintptr_t)add_block(bytes, false) + DEVICE_TAG;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr pointer) {
    return remove_block(pointer - DEVICE_TAG, false);
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr pointer) {
    for (int i = 0; i < MOST_BLOCKS; i++) {
        const bool is_pinned = blocks[i].is_pinned;
        if (blocks[i].memory &&
            pointer - (is_pinned ? 0 : DEVICE_TAG) - (uintptr_t)blocks[i].memory <
                blocks[i].bytes) {
            const int kind = is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
            *(int *)value = attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE      ? kind
                            : attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL ? blocks[i].device
                                                                               : 0;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
    RULE(flags == 0);
    *memory = add_block(bytes, true);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *memory) {
    return remove_block((uintptr_t)memory, true);
}

/* ---- Streams and events ---- */

typedef void FortranGemm(const char *, const char *, const int *, const int *, const int *,
                         const void *, const void *, const int *, const void *, const int *,
                         const void *, void *, const int *, size_t, size_t);
FortranGemm sgemm_, dgemm_, cgemm_, zgemm_;

static void multiply(const Gemm *gemm) {
    const float alpha[] = {(float)gemm->alpha[0], (float)gemm->alpha[1]};
    const float beta[] = {(float)gemm->beta[0], (float)gemm->beta[1]};
    const bool is_single = gemm->bytes <= (int)sizeof(float);
    FortranGemm *routine = gemm->bytes == sizeof(float)    ? sgemm_
                           : gemm->bytes == sizeof(double) ? dgemm_
                           : is_single                     ? cgemm_
                                                           : zgemm_;
    routine(&gemm->ops[0], &gemm->ops[1], &gemm->m, &gemm->n, &gemm->k,
            is_single ? (const void *)alpha : gemm->alpha, gemm->matrices[0], &gemm->strides[0],
            gemm->matrices[1], &gemm->strides[1], is_single ? (const void *)beta : gemm->beta,
            gemm->matrices[2], &gemm->strides[2], 1, 1);
}

/* The last event that the stream still has to wait for on its way to the position. */
static struct CUevent_st last_awaited(CUstream stream, long position) {
    struct CUevent_st last = {0};
    const Work *work = stream->first;
    for (long place = stream->done; place < position; place++, work = work->next) {
        if (work->awaited && work->awaited->stream->done < work->awaited->position) {
            last = *work->awaited;
        }
    }
    return last;
}

static CUresult run_until(CUstream stream, long position) {
    RULE(pushed > 0);
    const struct CUevent_st ahead = last_awaited(stream, fake_is_set("OVERTAKE") ? position : 0);
    if (ahead.stream) {
        run_until(ahead.stream, ahead.position);
    }
    for (; stream->done < position; stream->done++) {
        Work *work = stream->first;
        if (work->awaited) {
            run_until(work->awaited->stream, work->awaited->position);
            destroy(work->awaited);
        } else if (work->run) {
            work->run(work->note);
            destroy(work->note);
        } else if (work->gemm.bytes) {
            multiply(&work->gemm);
        } else if (work->source) {
            memcpy(work->target, work->source, work->bytes);
        } else {
            memset(work->target, 0, work->bytes);
        }
        stream->first = work->next;
        destroy(work);
    }
    return CUDA_SUCCESS;
}

static CUresult queue(CUstream stream, Work work) {
    if (is_instant) {
        return work.awaited ? destroy(work.awaited) : CUDA_SUCCESS;
    }
    Work *queued = memcpy(make(sizeof work), &work, sizeof work);
    *(stream->first ? &stream->last->next : &stream->first) = queued;
    stream->last = queued;
    stream->queued++;
    return CUDA_SUCCESS;
}

void fake_queue(CUstream stream, void (*run)(const void *note), const void *note, size_t bytes) {
    RULE(!is_instant);
    queue(stream, (Work){.run = run, .note = memcpy(make(bytes), note, bytes)});
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority) {
    RULE(flags == CU_STREAM_NON_BLOCKING && priority <= 0);
    *stream = make(sizeof **stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    RULE(!stream->first);
    return destroy(stream);
}

CUresult cuStreamSynchronize(CUstream stream) {
    return run_until(stream, stream->queued);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    RULE(event->stream && flags == 0);
    return queue(stream, (Work){.awaited = memcpy(make(sizeof *event), event, sizeof *event)});
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    RULE(flags == CU_EVENT_DISABLE_TIMING);
    *event = make(sizeof **event);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    return destroy(event);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    RULE(pushed > 0);
    *event = (struct CUevent_st){stream, stream->queued, 0};
    return CUDA_SUCCESS;
}

/* To ask again and again is to wait. */
CUresult cuEventQuery(CUevent event) {
    RULE(pushed > 0);
    if (++event->polls == POLLS_OF_A_WAIT) {
        run_until(event->stream, event->position);
    }
    return event->stream->done >= event->position ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
    return run_until(event->stream, event->position);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void *source, size_t bytes, CUstream stream) {
    find_block((uintptr_t)source, bytes, true);
    return queue(stream,
                 (Work){.target = fake_memory(target, bytes), .source = source, .bytes = bytes});
}

CUresult cuMemcpyDtoHAsync(void *target, CUdeviceptr source, size_t bytes, CUstream stream) {
    find_block((uintptr_t)target, bytes, true);
    return queue(stream,
                 (Work){.target = target, .source = fake_memory(source, bytes), .bytes = bytes});
}

CUresult cuMemsetD32Async(CUdeviceptr target, unsigned value, size_t count, CUstream stream) {
    RULE(value == 0 && target % 4 == 0);
    return queue(stream, (Work){.target = fake_memory(target, 4 * count), .bytes = 4 * count});
}

/* ---- Kernels ---- */

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    const bool has_source = memcmp(image, "#def", 4) == 0;
    RULE(has_source || memcmp(image, "\177ELF", 4) == 0);
    *module = make(sizeof **module);
    (*module)->has_source = has_source;
    (*module)->is_double = has_source && strstr(image, "#define IS_DOUBLE 1");
    (*module)->is_complex = has_source && strstr(image, "#define IS_COMPLEX 1");
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    return destroy(module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    RULE(pushed > 0 && *name);
    module->is_probe = strcmp(name, "probe") == 0;
    module->is_copy = module->has_source && strcmp(name, "copy_runs") == 0;
    *function = (CUfunction)module;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned groups_y, unsigned groups_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra) {
    RULE(pushed > 0 && function && stream && arguments && !extra && shared == 0);
    RULE(groups > 0 && threads <= 1024 && groups_y * groups_z * threads_y * threads_z == 1);
    const struct CUmod_st *module = (CUmodule)function;
    if (module->is_copy) {
        fake_launch_copy(stream, module->is_double, module->is_complex, arguments);
    }
    return is_instant || module->is_probe || module->is_copy ? CUDA_SUCCESS
                                                             : CUDA_ERROR_NOT_SUPPORTED;
}

/* ---- cuBLAS ---- */

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    if (fake_is_set("NO_HANDLE")) {
        return CUBLAS_STATUS_NOT_INITIALIZED;
    }
    *handle = make(sizeof **handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    destroy(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) {
    (void)status;
    return "as it was told to";
}

static cublasStatus_t queue_gemm(cublasHandle_t handle, Gemm gemm, const void *const pointers[3]) {
    const int shapes[3][2] = {{gemm.m, gemm.k}, {gemm.k, gemm.n}, {gemm.m, gemm.n}};
    const size_t size = (size_t)abs(gemm.bytes);
    for (int i = 0; i < 3; i++) {
        const bool is_turned = i < 2 && gemm.ops[i] != 'N';
        const size_t rows = (size_t)shapes[i][is_turned];
        const size_t columns = (size_t)shapes[i][!is_turned];
        const size_t stride = (size_t)gemm.strides[i];
        RULE(rows > 0 && columns > 0 && stride >= rows && (CUdeviceptr)pointers[i] % size == 0);
        gemm.matrices[i] =
            fake_memory((CUdeviceptr)pointers[i], ((columns - 1) * stride + rows) * size);
    }
    const bool is_faulty = fake_is_set("FAULT") || (fake_is_set("LAME") && current == 1);
    if (fake_is_set("NO_GEMM") || (is_faulty && gemm.k > 1)) {
        return CUBLAS_STATUS_EXECUTION_FAILED;
    }
    queue(handle->stream, (Work){.gemm = gemm});
    return CUBLAS_STATUS_SUCCESS;
}

static char op_of(cublasOperation_t op) {
    return (char)(op == CUBLAS_OP_N ? 'N' : op == CUBLAS_OP_T ? 'T' : 'C');
}

#define REAL(scalar)                                                                               \
    { *(scalar), 0 }
#define COMPLEX(scalar)                                                                            \
    { (scalar)->x, (scalar)->y }
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define DEFINE_GEMM(name, Type, bytes, PARTS)                                                      \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,     \
                        int64_t m, int64_t n, int64_t k, const Type *alpha, const Type *a,         \
                        int64_t lda, const Type *b, int64_t ldb, const Type *beta, Type *c,        \
                        int64_t ldc) {                                                             \
        const Gemm gemm = {bytes,      {op_of(op_a), op_of(op_b)},     (int)m, (int)n,             \
                           (int)k,     {(int)lda, (int)ldb, (int)ldc}, {NULL}, PARTS(alpha),       \
                           PARTS(beta)};                                                           \
        return queue_gemm(handle, gemm, (const void *[]){a, b, c});                                \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_GEMM(cublasSgemm_64, float, 4, REAL)
DEFINE_GEMM(cublasDgemm_64, double, 8, REAL)
DEFINE_GEMM(cublasCgemm_64, cuComplex, -8, COMPLEX)
DEFINE_GEMM(cublasZgemm_64, cuDoubleComplex, 16, COMPLEX)
#endif
