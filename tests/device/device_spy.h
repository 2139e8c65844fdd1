/* Stands between the driver and a layer: counts what is alive, makes a chosen call fail, and
 * looks for hazards between the streams. */
#pragma once

#include "backend/device/device.h"

typedef struct {
    int64_t calls;        /* of the functions that can fail */
    int64_t failing_call; /* counted from 1; 0 for none */
    weft_status failure;  /* what it gave: an allocation runs out of memory */
    int64_t alive;        /* buffers, pinned buffers, events and kernels */
    int64_t allocations;  /* of either kind of buffer, so far */
    int64_t waits;        /* of the host for an event */
    int64_t drains;
} DeviceSpy;

extern DeviceSpy device_spy;

/* Before the device's first work. All spied devices must have one layer. */
void device_spy_on(Device *device);
