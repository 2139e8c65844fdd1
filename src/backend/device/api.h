/* The thin layer over one vendor interface. The driver is written against this alone.
 *
 * A buffer is a CUdeviceptr or a cl_mem, and either fits a pointer. Transfers, launches and
 * products only join a stream's queue; each stream works through its own in order. A failure sets
 * the error message, and is WEFT_ERROR_MEMORY if memory ran out. */
#pragma once

#include "backend/backend.h"
#include "backend/device/facts.h"

#include <stddef.h>

typedef enum { STREAM_UPLOAD, STREAM_COMPUTE, STREAM_DOWNLOAD, STREAMS } Stream;

typedef struct {
    void *buffer;
    int64_t offset; /* in bytes */
} DeviceAddress;

static inline DeviceAddress address_plus(DeviceAddress address, int64_t bytes) {
    return (DeviceAddress){address.buffer, address.offset + bytes};
}

/* Tasks name device memory by a buffer, and by a pointer that lies as far beyond the buffer's
 * handle as the data lies in the buffer. Offsets are then worked out as they are for the host's
 * memory. */
static inline DeviceAddress address_of(void *buffer, const void *pointer) {
    return (DeviceAddress){buffer, (const char *)pointer - (char *)buffer};
}

static inline char *address_pointer(DeviceAddress address) {
    return (char *)address.buffer + address.offset;
}

/* Where a product's matrices lie. NULL stands for the host's memory. */
typedef struct {
    void *a, *b, *c;
} GemmBuffers;

typedef struct {
    char *memory;
    void *handle; /* the layer's own */
} Pinned;

/* A GLOBAL pointer takes a buffer, and an Index an int64_t. A kernel writes only to its first. */
typedef struct {
    const void *value;
    size_t bytes;
} KernelArgument;

#define ARGUMENT(variable) ((KernelArgument){&(variable), sizeof(variable)})

enum { MOST_KERNEL_ARGUMENTS = 24 };

typedef struct {
    void *kernel;
    int64_t groups;                                  /* above 0, and below 2^31 */
    int threads;                                     /* in each group */
    KernelArgument arguments[MOST_KERNEL_ARGUMENTS]; /* the first without a value ends them */
} Launch;

/* One device with its streams. Each layer has its own idea of it. */
typedef void DeviceSession;

struct DeviceApi {
    const char *name;
    /* Whether a stream may use one range of a buffer while another stream writes a second. OpenCL
     * leaves that undefined, and allows it only between the parts that `subdivide` makes. */
    bool shares_buffers;

    /* At least one, or WEFT_ERROR_UNAVAILABLE with what was found instead. */
    weft_status (*count)(int *devices);
    weft_status (*describe)(int number, DeviceFacts *facts);
    /* Close the session whatever the status, unless it is NULL. */
    weft_status (*open)(int number, DeviceSession **session);
    void (*close)(DeviceSession *session);
    /* The CUcontext or cl_context, in which a caller can make buffers. */
    void *(*native_context)(DeviceSession *session);
    /* For MPI and NCCL, and NULL where they cannot take a buffer. The context is the calling
     * thread's current one from `hold` until `let_go`. */
    weft_status (*hold)(DeviceSession *session);
    void (*let_go)(void);
    void *(*native_stream)(DeviceSession *session, Stream stream);

    weft_status (*free_bytes)(DeviceSession *session, int64_t *bytes);
    weft_status (*allocate)(DeviceSession *session, int64_t bytes, void **buffer);
    void (*release)(DeviceSession *session, void *buffer);
    /* Makes a range of a buffer into a buffer of its own. It starts at the device's alignment. */
    weft_status (*subdivide)(DeviceSession *session, DeviceAddress start, int64_t bytes,
                             void **part);
    void (*release_part)(DeviceSession *session, void *part);
    /* Whether the device can reach a range of a caller's buffer. NULL if that cannot be asked. */
    weft_status (*check_buffer)(DeviceSession *session, DeviceAddress start, int64_t bytes);
    weft_status (*pin)(DeviceSession *session, int64_t bytes, Pinned *pinned);
    void (*unpin)(DeviceSession *session, const Pinned *pinned);

    weft_status (*upload)(DeviceSession *session, Stream stream, DeviceAddress target,
                          const void *pinned, int64_t bytes);
    weft_status (*download)(DeviceSession *session, Stream stream, void *pinned,
                            DeviceAddress source, int64_t bytes);
    /* The offset and `bytes` are multiples of 4. */
    weft_status (*clear)(DeviceSession *session, Stream stream, DeviceAddress target,
                         int64_t bytes);
    weft_status (*drain)(DeviceSession *session, Stream stream);

    /* Moves an event, or a new one in place of NULL, to the present end of the stream. */
    weft_status (*mark)(DeviceSession *session, Stream stream, void **event);
    /* Holds the stream's later work back until the event, as it is now marked, has passed. */
    weft_status (*await)(DeviceSession *session, Stream stream, void *event);
    weft_status (*poll)(DeviceSession *session, void *event, bool *has_passed);
    weft_status (*wait)(DeviceSession *session, void *event);
    void (*forget)(DeviceSession *session, void *event);

    weft_status (*compile)(DeviceSession *session, const char *source, const char *name,
                           void **kernel);
    void (*discard)(DeviceSession *session, void *kernel);
    weft_status (*launch)(DeviceSession *session, Stream stream, const Launch *launch);

    /* Loads the vendor's BLAS, which only dense products need. */
    weft_status (*open_blas)(DeviceSession *session);
    /* On STREAM_COMPUTE, with all three matrices in device memory. */
    weft_status (*gemm)(DeviceSession *session, const GemmTask *task, const GemmBuffers *buffers);
};

/* In a build that lacks an interface's headers only `name` and `count` are set, and that fails. */
extern const DeviceApi cuda_api, opencl_api;

/* Where the build saw the toolkit's libraries; "" without one. */
extern const char cuda_folder[];

/* NVRTC alone, which needs no GPU: a cubin for an architecture such as 90. The caller frees it. */
weft_status cuda_translate(const char *source, int architecture, char **cubin);
