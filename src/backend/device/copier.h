/* Copies with one or both ends in device memory. A kernel does the transposing and the device's
 * side of the gathering, so only the listed elements cross to or from the host. */
#pragma once

#include "backend/device/device.h"

typedef struct Copier {
    Device *device;
    void *buffer;
    int64_t chunk_bytes;
} Copier;

/* Takes the copier's memory from the pool. Closing a zeroed copier does nothing. */
void copier_open(Copier *copier, Device *device);
void copier_close(Copier *copier);

/* A NULL buffer stands for the host's memory. With alpha = 0 a source on the device is not read.
 *
 * A copy onto the device joins STREAM_COMPUTE, and a source on the host is free again on return. A
 * copy to the host is complete on return. It runs on STREAM_DOWNLOAD, beside any products: to copy
 * their result, order the two streams first. */
void copier_run(const Copier *copier, const CopyTask *task, void *source_buffer,
                void *target_buffer);
