/* Memory, transfers, events and kernels on OpenCL. A stream is an in-order command queue. */
#include "backend/device/api.h"
#include "base/status.h"

#ifdef WEFT_HAS_OPENCL
#include "backend/opencl/opencl.h"

static cl_command_queue queue(DeviceSession *session, Stream stream) {
    return ((OpenclSession *)session)->queues[stream];
}

static void *native_context(DeviceSession *session) {
    return ((OpenclSession *)session)->context;
}

/* OpenCL cannot tell what is in use. */
static weft_status free_bytes(DeviceSession *session, int64_t *bytes) {
    *bytes = ((OpenclSession *)session)->memory_bytes;
    return WEFT_OK;
}

static weft_status create_buffer(DeviceSession *session, cl_mem_flags flags, int64_t bytes,
                                 void **buffer) {
    cl_int code = CL_SUCCESS;
    *buffer = opencl.clCreateBuffer(native_context(session), flags, (size_t)bytes, NULL, &code);
    return opencl_check("clCreateBuffer", code);
}

static weft_status allocate(DeviceSession *session, int64_t bytes, void **buffer) {
    return create_buffer(session, CL_MEM_READ_WRITE, bytes, buffer);
}

static void release(DeviceSession *session, void *buffer) {
    (void)session;
    opencl.clReleaseMemObject(buffer);
}

static weft_status subdivide(DeviceSession *session, DeviceAddress start, int64_t bytes,
                             void **part) {
    (void)session;
    const cl_buffer_region region = {(size_t)start.offset, (size_t)bytes};
    cl_int code = CL_SUCCESS;
    *part = opencl.clCreateSubBuffer(start.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    return opencl_check("clCreateSubBuffer", code);
}

/* OpenCL has no word for pinned memory, but this is what the vendors' guides give for it. */
static weft_status pin(DeviceSession *session, int64_t bytes, Pinned *pinned) {
    TRY(create_buffer(session, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, &pinned->handle));
    cl_int code = CL_SUCCESS;
    pinned->memory = opencl.clEnqueueMapBuffer(queue(session, STREAM_UPLOAD), pinned->handle,
                                               CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                               (size_t)bytes, 0, NULL, NULL, &code);
    if (code != CL_SUCCESS) {
        release(session, pinned->handle);
    }
    return opencl_check("clEnqueueMapBuffer", code);
}

static void unpin(DeviceSession *session, const Pinned *pinned) {
    opencl.clEnqueueUnmapMemObject(queue(session, STREAM_UPLOAD), pinned->handle, pinned->memory, 0,
                                   NULL, NULL);
    release(session, pinned->handle);
}

static weft_status upload(DeviceSession *session, Stream stream, DeviceAddress target,
                          const void *pinned, int64_t bytes) {
    return OPENCL(clEnqueueWriteBuffer, queue(session, stream), target.buffer, CL_FALSE,
                  (size_t)target.offset, (size_t)bytes, pinned, 0, NULL, NULL);
}

static weft_status download(DeviceSession *session, Stream stream, void *pinned,
                            DeviceAddress source, int64_t bytes) {
    return OPENCL(clEnqueueReadBuffer, queue(session, stream), source.buffer, CL_FALSE,
                  (size_t)source.offset, (size_t)bytes, pinned, 0, NULL, NULL);
}

static weft_status clear(DeviceSession *session, Stream stream, DeviceAddress target,
                         int64_t bytes) {
    const cl_uint zero = 0;
    return OPENCL(clEnqueueFillBuffer, queue(session, stream), target.buffer, &zero, sizeof zero,
                  (size_t)target.offset, (size_t)bytes, 0, NULL, NULL);
}

static weft_status drain(DeviceSession *session, Stream stream) {
    return OPENCL(clFinish, queue(session, stream));
}

static void forget(DeviceSession *session, void *event) {
    (void)session;
    opencl.clReleaseEvent(event);
}

/* An event serves once. Until its queue is flushed, another that waits for it may wait for ever. */
static weft_status mark(DeviceSession *session, Stream stream, void **event) {
    cl_event marker = NULL;
    TRY(OPENCL(clEnqueueMarkerWithWaitList, queue(session, stream), 0, NULL, &marker));
    if (*event) {
        forget(session, *event);
    }
    *event = marker;
    return OPENCL(clFlush, queue(session, stream));
}

static weft_status await(DeviceSession *session, Stream stream, void *event) {
    return OPENCL(clEnqueueBarrierWithWaitList, queue(session, stream), 1, &(cl_event){event},
                  NULL);
}

static weft_status poll(DeviceSession *session, void *event, bool *has_passed) {
    (void)session;
    cl_int state = CL_QUEUED;
    TRY(OPENCL(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
               NULL));
    *has_passed = state == CL_COMPLETE;
    return state < 0 ? opencl_check("a queued command", state) : WEFT_OK;
}

static weft_status wait(DeviceSession *session, void *event) {
    (void)session;
    return OPENCL(clWaitForEvents, 1, &(cl_event){event});
}

static void discard(DeviceSession *session, void *kernel) {
    (void)session;
    opencl.clReleaseKernel(kernel);
}

static weft_status launch(DeviceSession *session, Stream stream, const Launch *work) {
    for (cl_uint i = 0; i < MOST_KERNEL_ARGUMENTS && work->arguments[i].value; i++) {
        TRY(OPENCL(clSetKernelArg, work->kernel, i, work->arguments[i].bytes,
                   work->arguments[i].value));
    }
    const size_t in_group = (size_t)work->threads;
    const size_t in_all = in_group * (size_t)work->groups;
    TRY(OPENCL(clEnqueueNDRangeKernel, queue(session, stream), work->kernel, 1, NULL, &in_all,
               &in_group, 0, NULL, NULL));
    return OPENCL(clFlush, queue(session, stream));
}

const DeviceApi opencl_api = {
    .name = "opencl",
    .count = opencl_count,
    .describe = opencl_describe,
    .open = opencl_open,
    .close = opencl_close,
    .native_context = native_context,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .subdivide = subdivide,
    .release_part = release,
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
    .compile = opencl_compile,
    .discard = discard,
    .launch = launch,
    .open_blas = opencl_open_blas,
    .gemm = opencl_gemm,
};
#else
static weft_status count(int *devices) {
    *devices = 0;
    return FAIL(WEFT_ERROR_UNAVAILABLE, "Weft was built without the headers of OpenCL and CLBlast");
}

const DeviceApi opencl_api = {.name = "opencl", .count = count};
#endif
