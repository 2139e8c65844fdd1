#include "backend/device/streams.h"

#include <stdio.h>

bool device_note(Device *device, weft_status status) {
    if (status != WEFT_OK && device_is_well(device)) {
        device->status = status;
        snprintf(device->message, sizeof device->message, "%s", weft_error_message());
    }
    return device_is_well(device);
}

void device_mark(Device *device, Stream stream, DeviceEvent *event) {
    (void)DEVICE_CALL(device, mark, stream, &event->handle);
}

void device_await(Device *device, Stream stream, const DeviceEvent *event) {
    if (event->handle) {
        (void)DEVICE_CALL(device, await, stream, event->handle);
    }
}

void device_wait(Device *device, const DeviceEvent *event) {
    if (event->handle) {
        (void)DEVICE_CALL(device, wait, event->handle);
    }
}

void device_forget(Device *device, DeviceEvent *event) {
    if (event->handle) {
        device->api->forget(device->session, event->handle);
        event->handle = NULL;
    }
}

void device_order(Device *device, Stream earlier, Stream later) {
    device_mark(device, earlier, &device->order);
    device_await(device, later, &device->order);
}

void *device_swap(Device *device, DoubleBuffer *pair) {
    device_mark(device, STREAM_COMPUTE, &pair->last_read[pair->turn]);
    pair->turn = !pair->turn;
    device_await(device, STREAM_UPLOAD, &pair->last_read[pair->turn]);
    return pair->buffers[pair->turn];
}

void device_forget_pair(Device *device, DoubleBuffer *pair) {
    device_forget(device, &pair->last_read[0]);
    device_forget(device, &pair->last_read[1]);
}

void device_clear(Device *device, Stream stream, DeviceAddress target, int64_t bytes) {
    if (bytes > 0) {
        (void)DEVICE_CALL(device, clear, stream, target, bytes);
    }
}
