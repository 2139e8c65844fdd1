/* Trivial work that shows whether a device can do the real work. A toolkit that has dropped the
 * GPU, or a driver too old for it, then fails before a call has changed anything. */
#pragma once

#include "backend/device/device.h"

/* With no work queued. Tries each of the abilities that has not yet passed, and gives the first
 * failure. ABILITY_GEMM leaves the vendor's BLAS open. */
weft_status device_probe(Device *device, unsigned abilities, weft_type type);
