/* The parts of the program. Each prints a line per trial, and is false if one went wrong. */
#pragma once

#include "backend/device/device.h"

bool products_check(Device *device);
bool copies_check(Device *device);
bool stacks_check(Device *device);

/* With square float64 matrices of this order. */
bool dense_time(Device *device, int64_t order);
bool stacks_time(Device *device);
