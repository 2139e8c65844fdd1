/* A matrix crosses between host and device in chunks that fit a pinned buffer. On the host it is
 * one side of a CopyTask that does not transpose; on the device its rows and columns have no gaps
 * but the padding of a stride. The host's threads do the packing. */
#pragma once

#include "backend/device/device.h"

enum { ROW_RUNS, COLUMN_RUNS };

/* Rows, then columns, counted along a task's runs. */
typedef struct {
    int64_t first[2], count[2];
} Chunk;

/* Steps through `whole`, starting with a zeroed chunk: whole columns `stride` apart if `capacity`
 * elements hold one, and otherwise pieces of one. False when none is left. */
bool chunk_next(Chunk *chunk, const Chunk *whole, int64_t stride, int64_t capacity);

typedef enum { PACKED_SOURCE, PACKED_TARGET } PackedSide;

/* The chunk's part of a task, with one side numbered from 0 without gaps. `runs` holds its lists.
 */
CopyTask chunk_task(const CopyTask *task, const Chunk *chunk, PackedSide side,
                    Run runs[2][COPY_MOST_RUNS]);

/* From the task's source, whose update is not applied. */
void chunk_send(Device *device, Stream stream, const CopyTask *task, const Chunk *chunk,
                DeviceAddress target, int64_t stride);

/* Updates the task's target. The task and its runs must last until staging_deliver. */
void chunk_fetch(Device *device, Stream stream, DeviceAddress source, int64_t stride,
                 const CopyTask *task, const Chunk *chunk);
