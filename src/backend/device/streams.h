/* What the rest of the driver stands on: a device's state, its streams and their events.
 *
 * A failure sticks. The device remembers its first one and skips all work after it, so a rank keeps
 * its place in the exchanges with the others, and asks device_finish at the end. Functions that
 * give a pointer give NULL from then on.
 *
 * Any thread may call the driver, but only one at a time. */
#pragma once

#include "backend/device/api.h"
#include "base/status.h"

/* A point in a stream. A zeroed event has passed; one that was marked needs device_forget. */
typedef struct {
    void *handle;
} DeviceEvent;

typedef struct PoolBlock PoolBlock;
typedef struct StagingPool StagingPool;
typedef struct Registered Registered;

struct Device {
    const DeviceApi *api;
    DeviceSession *session;
    int number;
    DeviceFacts facts;
    int sharers; /* the ranks that use this device, this one among them */
    int sharers_in_context;
    const Backend *host; /* copies into and out of the pinned buffers */
    DeviceSettings settings;
    unsigned proven; /* the abilities that have passed device_probe */

    weft_status status;
    char message[STATUS_MESSAGE_BYTES];

    DeviceEvent order;
    PoolBlock *blocks;
    StagingPool *staging;
    Registered *kernels;

    /* Totals since the device was opened. */
    int64_t uploaded_bytes, downloaded_bytes, launches, peak_bytes;
};

static inline bool device_is_well(const Device *device) {
    return device->status == WEFT_OK;
}

/* Makes a failure stick, with the present error message. True if there has been none. */
bool device_note(Device *device, weft_status status);

/* Calls a function of the layer, unless the device has failed. True if all is still well. */
#define DEVICE_CALL(device, function, ...)                                                         \
    (device_is_well(device) &&                                                                     \
     device_note(device, (device)->api->function((device)->session, __VA_ARGS__)))

/* The offset and `bytes` are multiples of 4. */
void device_clear(Device *device, Stream stream, DeviceAddress target, int64_t bytes);

/* ---- Events ---- */

void device_mark(Device *device, Stream stream, DeviceEvent *event);
/* The stream waits, not the host. */
void device_await(Device *device, Stream stream, const DeviceEvent *event);
void device_wait(Device *device, const DeviceEvent *event);
void device_forget(Device *device, DeviceEvent *event);

/* What joins `later` from now on starts after all that has joined `earlier` so far. */
void device_order(Device *device, Stream earlier, Stream later);

/* Two buffers that take turns: STREAM_UPLOAD fills one while STREAM_COMPUTE reads the other. */
typedef struct {
    void *buffers[2];
    DeviceEvent last_read[2];
    int turn;
} DoubleBuffer;

/* Changes to the other buffer, whose filling waits only for the work that read it. */
void *device_swap(Device *device, DoubleBuffer *pair);
void device_forget_pair(Device *device, DoubleBuffer *pair);
