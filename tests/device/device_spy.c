#include "device/device_spy.h"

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

static weft_status allocate(DeviceSession *session, int64_t bytes, void **buffer) {
    device_spy.allocations++;
    return count_birth(PASS(WEFT_ERROR_MEMORY, allocate, session, bytes, buffer));
}

static void release(DeviceSession *session, void *buffer) {
    device_spy.alive--;
    real->release(session, buffer);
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
    const bool is_new = !*event;
    const weft_status status = PASS(WEFT_ERROR_DEVICE, mark, session, stream, event);
    return is_new ? count_birth(status) : status;
}

static void forget(DeviceSession *session, void *event) {
    device_spy.alive--;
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
    return PASS(WEFT_ERROR_DEVICE, upload, session, stream, target, pinned, bytes);
}

static weft_status download(DeviceSession *session, Stream stream, void *pinned,
                            DeviceAddress source, int64_t bytes) {
    return PASS(WEFT_ERROR_DEVICE, download, session, stream, pinned, source, bytes);
}

static weft_status clear(DeviceSession *session, Stream stream, DeviceAddress target,
                         int64_t bytes) {
    return PASS(WEFT_ERROR_DEVICE, clear, session, stream, target, bytes);
}

/* A stream that reports an error has stopped all the same. */
static weft_status drain(DeviceSession *session, Stream stream) {
    TRY(real->drain(session, stream));
    return next_call("drain", WEFT_ERROR_DEVICE);
}

static weft_status await(DeviceSession *session, Stream stream, void *event) {
    return PASS(WEFT_ERROR_DEVICE, await, session, stream, event);
}

static weft_status poll(DeviceSession *session, void *event, bool *has_passed) {
    return PASS(WEFT_ERROR_DEVICE, poll, session, event, has_passed);
}

static weft_status wait(DeviceSession *session, void *event) {
    device_spy.waits++;
    return PASS(WEFT_ERROR_DEVICE, wait, session, event);
}

static weft_status launch(DeviceSession *session, Stream stream, const Launch *work) {
    return PASS(WEFT_ERROR_DEVICE, launch, session, stream, work);
}

static weft_status open_blas(DeviceSession *session) {
    return PASS(WEFT_ERROR_UNAVAILABLE, open_blas, session);
}

static weft_status gemm(DeviceSession *session, const GemmTask *task, const GemmBuffers *buffers) {
    return PASS(WEFT_ERROR_DEVICE, gemm, session, task, buffers);
}

void device_spy_on(Device *device) {
    static DeviceApi api;
    real = device->api;
    api = *real;
    api.allocate = allocate;
    api.release = release;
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
