/* Device memory is slow to get and to free, so buffers are kept from call to call. */
#pragma once

#include "backend/device/streams.h"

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
