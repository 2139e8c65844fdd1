/* Stands between the driver and a layer, and runs one stream's work as late as the events allow and
 * the others' at once. A missing dependency then gives a wrong result every time. */
#pragma once

#include "backend/device/device.h"

/* Before the device's first work. One device at a time. */
void late_stream_install(Device *device);

/* While the device is idle. */
void late_stream_choose(Stream stream);
