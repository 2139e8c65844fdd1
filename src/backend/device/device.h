/* The one driver for every kind of device: streams, events and the pool of device memory.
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
    int sharers;         /* the ranks that use this device, this one among them */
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

/* WEFT_ERROR_UNAVAILABLE, with what was found, if there is no such device. */
weft_status device_describe(const DeviceApi *api, int number, DeviceFacts *facts);

/* `host` must outlive the device. */
weft_status device_open(const DeviceApi *api, int number, const Backend *host, Device **device);
void device_close(Device *device);

/* WEFT_ERROR_UNAVAILABLE, with the device's name, if it cannot compute in that type. */
weft_status device_check_type(const Device *device, weft_type type);

static inline bool device_is_well(const Device *device) {
    return device->status == WEFT_OK;
}

/* Makes a failure stick, with the present error message. True if there has been none. */
bool device_note(Device *device, weft_status status);

/* Calls a function of the layer, unless the device has failed. True if all is still well. */
#define DEVICE_CALL(device, function, ...)                                                         \
    (device_is_well(device) &&                                                                     \
     device_note(device, (device)->api->function((device)->session, __VA_ARGS__)))

/* Waits for all streams, and delivers what was fetched. */
void device_drain(Device *device);

/* Drains, then gives the first failure since the last such call and forgets it. */
weft_status device_finish(Device *device);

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

/* ---- Device memory ---- */

/* The most that one device_take can now give. A take may use up more than it asked for. */
int64_t device_room(Device *device);

/* A buffer of at least `bytes`, with unspecified contents. More than the room is a failure. */
void *device_take(Device *device, int64_t bytes);

/* The next `bytes` of a taken buffer as a buffer of their own, or NULL for 0 bytes. Streams that
 * work at the same time need different parts. Each takes up a multiple of the device's alignment.
 */
void *device_part(Device *device, void *buffer, int64_t bytes);

enum { MOST_PARTS = 10 };

/* Drains, ends the buffer's parts, and keeps it for a later take. NULL does nothing. */
void device_give_back(Device *device, void *buffer);

/* Frees the buffers that are not taken. */
void device_trim(Device *device);

/* The offset and `bytes` are multiples of 4. */
void device_clear(Device *device, Stream stream, DeviceAddress target, int64_t bytes);
