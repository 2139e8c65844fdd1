#include "late_stream.h"

#include "support/expect.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_WAITING = 4096, LARGEST_ARGUMENT = 16 };

typedef struct {
    enum { UPLOAD, DOWNLOAD, CLEAR, LAUNCH, GEMM } kind;
    Stream stream;
    DeviceAddress address;
    void *pinned;
    int64_t bytes;
    Launch launch;
    char arguments[MOST_KERNEL_ARGUMENTS][LARGEST_ARGUMENT];
    GemmTask task;
    GemmBuffers buffers;
} Command;

static const DeviceApi *real;
static Stream late;
static Command waiting[MOST_WAITING];
static int64_t queued, done;

static weft_status start(DeviceSession *session, Command *command) {
    const Stream stream = command->stream;
    switch (command->kind) {
    case UPLOAD:
        return real->upload(session, stream, command->address, command->pinned, command->bytes);
    case DOWNLOAD:
        return real->download(session, stream, command->pinned, command->address, command->bytes);
    case CLEAR:
        return real->clear(session, stream, command->address, command->bytes);
    case LAUNCH:
        for (int i = 0; command->launch.arguments[i].value; i++) {
            command->launch.arguments[i].value = command->arguments[i];
        }
        return real->launch(session, stream, &command->launch);
    default:
        return real->gemm(session, &command->task, &command->buffers);
    }
}

static weft_status run(DeviceSession *session, Command *command) {
    TRY(start(session, command));
    return real->drain(session, command->stream);
}

static weft_status catch_up(DeviceSession *session, int64_t position) {
    while (done < position) {
        TRY(run(session, &waiting[done++ % MOST_WAITING]));
    }
    return WEFT_OK;
}

static weft_status submit(DeviceSession *session, Command *command) {
    if (command->stream != late) {
        return run(session, command);
    }
    EXPECT(queued - done < MOST_WAITING);
    waiting[queued++ % MOST_WAITING] = *command;
    return WEFT_OK;
}

static weft_status upload(DeviceSession *session, Stream stream, DeviceAddress target,
                          const void *pinned, int64_t bytes) {
    return submit(session, &(Command){UPLOAD, stream, target, (void *)pinned, .bytes = bytes});
}

static weft_status download(DeviceSession *session, Stream stream, void *pinned,
                            DeviceAddress source, int64_t bytes) {
    return submit(session, &(Command){DOWNLOAD, stream, source, pinned, .bytes = bytes});
}

static weft_status clear(DeviceSession *session, Stream stream, DeviceAddress target,
                         int64_t bytes) {
    return submit(session, &(Command){CLEAR, stream, target, .bytes = bytes});
}

static weft_status launch(DeviceSession *session, Stream stream, const Launch *work) {
    Command command = {LAUNCH, stream, .launch = *work};
    for (int i = 0; work->arguments[i].value; i++) {
        EXPECT(work->arguments[i].bytes <= LARGEST_ARGUMENT);
        memcpy(command.arguments[i], work->arguments[i].value, work->arguments[i].bytes);
    }
    return submit(session, &command);
}

static weft_status gemm(DeviceSession *session, const GemmTask *task, const GemmBuffers *buffers) {
    return submit(session, &(Command){GEMM, STREAM_COMPUTE, .task = *task, .buffers = *buffers});
}

static weft_status drain(DeviceSession *session, Stream stream) {
    return catch_up(session, stream == late ? queued : 0);
}

/* An event is the position that the late stream must reach. */
static weft_status mark(DeviceSession *session, Stream stream, void **event) {
    (void)session;
    *event = *event ? *event : test_allocate(1, sizeof(int64_t));
    *(int64_t *)*event = stream == late ? queued : 0;
    return WEFT_OK;
}

static weft_status wait(DeviceSession *session, void *event) {
    return catch_up(session, *(int64_t *)event);
}

static weft_status await(DeviceSession *session, Stream stream, void *event) {
    return stream == late ? WEFT_OK : wait(session, event);
}

static weft_status poll(DeviceSession *session, void *event, bool *has_passed) {
    (void)session;
    *has_passed = *(int64_t *)event <= done;
    return WEFT_OK;
}

static void forget(DeviceSession *session, void *event) {
    (void)session;
    free(event);
}

void late_stream_install(Device *device) {
    static DeviceApi api;
    real = device->api;
    api = *real;
    api.upload = upload;
    api.download = download;
    api.clear = clear;
    api.launch = launch;
    api.gemm = gemm;
    api.drain = drain;
    api.mark = mark;
    api.wait = wait;
    api.await = await;
    api.poll = poll;
    api.forget = forget;
    device->api = &api;
}

void late_stream_choose(Stream stream) {
    EXPECT_EQUAL(done, queued);
    late = stream;
}
