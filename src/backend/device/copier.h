/* Copies with one or both ends in device memory. A kernel does the transposing and the device's
 * side of the gathering, so only the listed elements cross to or from the host. */
#pragma once

#include "backend/device/device.h"

typedef struct Copier {
    Device *device;
    void *buffer, *parts[STREAMS]; /* each stream has a table of runs, and room for a chunk */
    int64_t chunk_bytes;
    Stream inbound;  /* of copies onto the device */
    Stream outbound; /* of copies to the host */
} Copier;

/* Takes the copier's memory from the pool. Closing a zeroed copier does nothing.
 *
 * Copies onto the device join STREAM_COMPUTE. Those to the host run on STREAM_DOWNLOAD, beside any
 * products: to copy their result, order the two streams first. The caller may choose other streams,
 * if they have a part. */
void copier_open(Copier *copier, Device *device);
void copier_close(Copier *copier);

/* A NULL buffer stands for the host's memory. With alpha = 0 a source on the device is not read.
 * On return a source on the host is free again, and a target there is complete. */
void copier_run(const Copier *copier, const CopyTask *task, void *source_buffer,
                void *target_buffer);
