/* The pinned buffers through which all data passes between host and device. Each is free again when
 * the event behind its transfer has passed, and the host waits only if none is. */
#pragma once

#include "backend/device/streams.h"

enum { DELIVERY_NOTE_BYTES = 192 };

/* The size of every pinned buffer: 16 MiB, or a 16th of a lower memory limit, but at least 4 KiB.
 */
int64_t staging_bytes(const Device *device);

/* A pinned buffer to fill, which must then go to staging_send. Hold at most two at once. */
void *staging_claim(Device *device);

/* Queues the upload of a claimed buffer's first `bytes`, which may be 0, and gives it up. */
void staging_send(Device *device, Stream stream, void *claimed, DeviceAddress target,
                  int64_t bytes);

/* Uploads any amount from ordinary memory, which is free again on return. */
void staging_upload(Device *device, Stream stream, const void *source, DeviceAddress target,
                    int64_t bytes);

/* Takes fetched data out of its pinned buffer. It must not call the driver. */
typedef void Unloader(const Device *device, const void *note, const void *data);

/* Queues the download of up to staging_bytes. `delivery` gets them, and a copy of the note, inside
 * a later claim, fetch or drain, in the order of the fetches. After a failure it is never called.
 */
void staging_fetch(Device *device, Stream stream, DeviceAddress source, int64_t bytes,
                   Unloader *delivery, const void *note, size_t note_bytes);

/* Waits for all fetches and delivers them. Other work stays in its queues. */
void staging_deliver(Device *device);

/* Waits for all streams, and delivers what was fetched. */
void device_drain(Device *device);

/* For the driver itself. Closing needs idle streams. */
weft_status staging_open(Device *device);
void staging_close(Device *device);
