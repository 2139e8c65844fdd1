/* The one driver for every kind of device. This is its top, which opens and closes the parts. */
#pragma once

#include "backend/device/pool.h"
#include "backend/device/staging.h"

/* WEFT_ERROR_UNAVAILABLE, with what was found, if there is no such device. */
weft_status device_describe(const DeviceApi *api, int number, DeviceFacts *facts);

/* `host` must outlive the device. */
weft_status device_open(const DeviceApi *api, int number, const Backend *host, Device **device);
void device_close(Device *device);

/* WEFT_ERROR_UNAVAILABLE, with the device's name, if it cannot compute in that type. */
weft_status device_check_type(const Device *device, weft_type type);

/* Drains, then gives the first failure since the last such call and forgets it. */
weft_status device_finish(Device *device);
