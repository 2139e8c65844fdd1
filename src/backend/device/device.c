#include "backend/device/device.h"

#include "backend/device/registry.h"
#include "backend/device/staging.h"
#include "base/element.h"

#include <stdio.h>
#include <stdlib.h>

weft_status device_describe(const DeviceApi *api, int number, DeviceFacts *facts) {
    int count = 0;
    TRY(api->count(&count));
    if (number < 0 || number >= count) {
        return FAIL(WEFT_ERROR_UNAVAILABLE, "there is no %s device %d: found %d, numbered from 0",
                    api->name, number, count);
    }
    return api->describe(number, facts);
}

static weft_status start(Device *device) {
    TRY(device_describe(device->api, device->number, &device->facts));
    TRY(staging_open(device));
    return device->api->open(device->number, &device->session);
}

weft_status device_open(const DeviceApi *api, int number, const Backend *host, Device **device) {
    *device = malloc(sizeof **device);
    if (!*device) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a device");
    }
    **device = (Device){.api = api, .number = number, .sharers = 1, .host = host};
    const weft_status status = start(*device);
    if (status != WEFT_OK) {
        device_close(*device);
        *device = NULL;
    }
    return status;
}

void device_close(Device *device) {
    if (!device) {
        return;
    }
    staging_close(device);
    if (device->session) {
        registry_close(device);
        device_trim(device);
        device_forget(device, &device->order);
        device->api->close(device->session);
    }
    free(device);
}

weft_status device_check_type(const Device *device, weft_type type) {
    if (!facts_allow(&device->facts, type)) {
        return FAIL(WEFT_ERROR_UNAVAILABLE, "%s device %d, %s, has no %s", device->api->name,
                    device->number, device->facts.name, elements[type].name);
    }
    return WEFT_OK;
}

bool device_note(Device *device, weft_status status) {
    if (status != WEFT_OK && device_is_well(device)) {
        device->status = status;
        snprintf(device->message, sizeof device->message, "%s", weft_error_message());
    }
    return device_is_well(device);
}

void device_drain(Device *device) {
    staging_deliver(device);
    /* Also after a failure: what was queued before it still uses the buffers. */
    for (Stream stream = 0; stream < STREAMS; stream++) {
        device_note(device, device->api->drain(device->session, stream));
    }
    staging_reset(device);
}

weft_status device_finish(Device *device) {
    device_drain(device);
    const weft_status status = device->status;
    device->status = WEFT_OK;
    return status == WEFT_OK ? WEFT_OK
                             : FAIL(status, "%s device %d, %s: %s", device->api->name,
                                    device->number, device->facts.name, device->message);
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
