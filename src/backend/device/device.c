#include "backend/device/device.h"

#include "backend/device/registry.h"
#include "base/element.h"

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

weft_status device_finish(Device *device) {
    device_drain(device);
    const weft_status status = device->status;
    device->status = WEFT_OK;
    return status == WEFT_OK ? WEFT_OK
                             : FAIL(status, "%s device %d, %s: %s", device->api->name,
                                    device->number, device->facts.name, device->message);
}
