#include "device/device_spy.h"

#include "device/hazards.h"

#include <string.h>

DeviceSpy device_spy;

static const DeviceApi *real;

static weft_status next_call(const char *name, weft_status failure) {
    if (++device_spy.calls != device_spy.failing_call) {
        return WEFT_OK;
    }
    device_spy.failure = failure;
    return FAIL(failure, "the spy broke %s", name);
}

/* Passes a call on, unless it is the one to fail. */
#define PASS(failure, function, ...)                                                               \
    (next_call(#function, failure) == WEFT_OK ? real->function(__VA_ARGS__) : (failure))

static weft_status count_birth(weft_status status) {
    device_spy.alive += status == WEFT_OK;
    return status;
}

static weft_status note_buffer(weft_status status, void *const *buffer) {
    if (status == WEFT_OK && !real->shares_buffers) {
        hazards_begin(*buffer);
    }
    return count_birth(status);
}

static weft_status allocate(DeviceSession *session, int64_t bytes, void **buffer) {
    device_spy.allocations++;
    return note_buffer(PASS(WEFT_ERROR_MEMORY, allocate, session, bytes, buffer), buffer);
}

static void release(DeviceSession *session, void *buffer) {
    device_spy.alive--;
    hazards_end(buffer);
    real->release(session, buffer);
}

static weft_status subdivide(DeviceSession *session, DeviceAddress start, int64_t bytes,
                             void **part) {
    return note_buffer(PASS(WEFT_ERROR_MEMORY, subdivide, session, start, bytes, part), part);
}

static void release_part(DeviceSession *session, void *part) {
    device_spy.alive--;
    hazards_end(part);
    real->release_part(session, part);
}

static weft_status pin(DeviceSession *session, int64_t bytes, Pinned *pinned) {
    device_spy.allocations++;
    return count_birth(PASS(WEFT_ERROR_MEMORY, pin, session, bytes, pinned));
}

static void unpin(DeviceSession *session, const Pinned *pinned) {
    device_spy.alive--;
    real->unpin(session, pinned);
}

static weft_status mark(DeviceSession *session, Stream stream, void **event) {
    const void *old = *event;
    TRY(PASS(WEFT_ERROR_DEVICE, mark, session, stream, event));
    hazards_end(old);
    hazards_mark(stream, *event);
    device_spy.alive += !old;
    return WEFT_OK;
}

static void forget(DeviceSession *session, void *event) {
    device_spy.alive--;
    hazards_end(event);
    real->forget(session, event);
}

static weft_status compile(DeviceSession *session, const char *source, const char *name,
                           void **kernel) {
    return count_birth(PASS(WEFT_ERROR_DEVICE, compile, session, source, name, kernel));
}

static void discard(DeviceSession *session, void *kernel) {
    device_spy.alive--;
    real->discard(session, kernel);
}

static weft_status upload(DeviceSession *session, Stream stream, DeviceAddress target,
                          const void *pinned, int64_t bytes) {
    hazards_use(stream, target.buffer, true);
    return PASS(WEFT_ERROR_DEVICE, upload, session, stream, target, pinned, bytes);
}

static weft_status download(DeviceSession *session, Stream stream, void *pinned,
                            DeviceAddress source, int64_t bytes) {
    hazards_use(stream, source.buffer, false);
    return PASS(WEFT_ERROR_DEVICE, download, session, stream, pinned, source, bytes);
}

static weft_status clear(DeviceSession *session, Stream stream, DeviceAddress target,
                         int64_t bytes) {
    hazards_use(stream, target.buffer, true);
    return PASS(WEFT_ERROR_DEVICE, clear, session, stream, target, bytes);
}

/* A stream that reports an error has stopped all the same. */
static weft_status drain(DeviceSession *session, Stream stream) {
    device_spy.drains++;
    TRY(real->drain(session, stream));
    hazards_drained(stream);
    return next_call("drain", WEFT_ERROR_DEVICE);
}

static weft_status await(DeviceSession *session, Stream stream, void *event) {
    hazards_await(stream, event);
    return PASS(WEFT_ERROR_DEVICE, await, session, stream, event);
}

static weft_status poll(DeviceSession *session, void *event, bool *has_passed) {
    TRY(PASS(WEFT_ERROR_DEVICE, poll, session, event, has_passed));
    if (*has_passed) {
        hazards_passed(event);
    }
    return WEFT_OK;
}

static weft_status wait(DeviceSession *session, void *event) {
    device_spy.waits++;
    hazards_passed(event);
    return PASS(WEFT_ERROR_DEVICE, wait, session, event);
}

static weft_status launch(DeviceSession *session, Stream stream, const Launch *work) {
    for (int i = 0; work->arguments[i].value; i++) {
        const void *buffer = NULL;
        if (work->arguments[i].bytes == sizeof buffer) {
            memcpy(&buffer, work->arguments[i].value, sizeof buffer);
        }
        hazards_use(stream, buffer, i == 0);
    }
    return PASS(WEFT_ERROR_DEVICE, launch, session, stream, work);
}

static weft_status open_blas(DeviceSession *session) {
    return PASS(WEFT_ERROR_UNAVAILABLE, open_blas, session);
}

static weft_status gemm(DeviceSession *session, const GemmTask *task, const GemmBuffers *buffers) {
    hazards_use(STREAM_COMPUTE, buffers->a, false);
    hazards_use(STREAM_COMPUTE, buffers->b, false);
    hazards_use(STREAM_COMPUTE, buffers->c, true);
    return PASS(WEFT_ERROR_DEVICE, gemm, session, task, buffers);
}

void device_spy_on(Device *device) {
    static DeviceApi api;
    real = device->api;
    api = *real;
    api.allocate = allocate;
    api.release = release;
    api.subdivide = subdivide;
    api.release_part = release_part;
    api.pin = pin;
    api.unpin = unpin;
    api.mark = mark;
    api.forget = forget;
    api.compile = compile;
    api.discard = discard;
    api.upload = upload;
    api.download = download;
    api.clear = clear;
    api.drain = drain;
    api.await = await;
    api.poll = poll;
    api.wait = wait;
    api.launch = launch;
    api.open_blas = open_blas;
    api.gemm = gemm;
    device->api = &api;
}
