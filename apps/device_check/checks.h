/* The parts of the program. Each prints a line per trial, and is false if one went wrong. */
#pragma once

#include "backend/device/device.h"

/* A processor or a simulator would take minutes over the trials that `is_thorough` adds. */
bool products_check(Device *device, bool is_thorough);
bool stacks_check(Device *device, bool is_thorough);

/* With `only_kernel`, no copy has an end on the host. */
bool copies_check(Device *device, bool only_kernel);

/* With square float64 matrices of this order. */
bool dense_time(Device *device, int64_t order);
bool stacks_time(Device *device);
