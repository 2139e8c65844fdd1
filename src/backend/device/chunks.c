#include "backend/device/chunks.h"

#include "backend/device/staging.h"
#include "base/element.h"
#include "base/integers.h"

bool chunk_next(Chunk *chunk, const Chunk *whole, int64_t stride, int64_t capacity) {
    int64_t end[2];
    for (int d = ROW_RUNS; d <= COLUMN_RUNS; d++) {
        end[d] = whole->first[d] + whole->count[d];
    }
    if (chunk->count[ROW_RUNS] == 0) {
        *chunk = *whole;
    } else if ((chunk->first[ROW_RUNS] += chunk->count[ROW_RUNS]) == end[ROW_RUNS]) {
        chunk->first[ROW_RUNS] = whole->first[ROW_RUNS];
        chunk->first[COLUMN_RUNS] += chunk->count[COLUMN_RUNS];
    }
    chunk->count[ROW_RUNS] = smaller(end[ROW_RUNS] - chunk->first[ROW_RUNS], capacity);
    chunk->count[COLUMN_RUNS] =
        smaller(end[COLUMN_RUNS] - chunk->first[COLUMN_RUNS], larger(capacity / stride, 1));
    return chunk->count[COLUMN_RUNS] > 0;
}

static RunList cut(const RunList *list, int64_t first, int64_t count, PackedSide side, Run *runs) {
    RunList part = {.runs = runs, .length = count};
    int64_t start = -first; /* of the run, within the part */
    for (const Run *run = list->runs; start < count; start += run->length, run++) {
        const int64_t begin = larger(start, 0);
        const int64_t length = smaller(start + run->length, count) - begin;
        if (length > 0) {
            runs[part.count++] =
                (Run){side == PACKED_SOURCE ? begin : run->from + begin - start,
                      side == PACKED_TARGET ? begin : run->to + begin - start, length};
        }
    }
    return part;
}

CopyTask chunk_task(const CopyTask *task, const Chunk *chunk, PackedSide side,
                    Run runs[2][COPY_MOST_RUNS]) {
    CopyTask part = *task;
    part.rows = cut(&task->rows, chunk->first[ROW_RUNS], chunk->count[ROW_RUNS], side, runs[0]);
    part.columns =
        cut(&task->columns, chunk->first[COLUMN_RUNS], chunk->count[COLUMN_RUNS], side, runs[1]);
    return part;
}

static int64_t chunk_bytes(const Chunk *chunk, weft_type type, int64_t stride) {
    return ((chunk->count[COLUMN_RUNS] - 1) * stride + chunk->count[ROW_RUNS]) *
           elements[type].bytes;
}

void chunk_send(Device *device, Stream stream, const CopyTask *task, const Chunk *chunk,
                DeviceAddress target, int64_t stride) {
    /* The processor never reads a pinned buffer back, so a long one need not pass through cache. */
    enum { STREAMED_BYTES = 1 << 20 };
    Run runs[2][COPY_MOST_RUNS];
    CopyTask pack = chunk_task(task, chunk, PACKED_TARGET, runs);
    const int64_t bytes = chunk_bytes(chunk, task->type, stride);
    pack.target = staging_claim(device);
    pack.target_stride = stride;
    pack.update = (Update){.alpha = weft_real(1), .stream = bytes >= STREAMED_BYTES};
    if (pack.target) {
        backend_copy(device->host, &pack);
        staging_send(device, stream, pack.target, target, bytes);
    }
}

typedef struct {
    const CopyTask *task;
    Chunk chunk;
    int64_t stride;
} Arrival;

static void unpack(const Device *device, const void *note, const void *data) {
    const Arrival *arrival = note;
    Run runs[2][COPY_MOST_RUNS];
    CopyTask task = chunk_task(arrival->task, &arrival->chunk, PACKED_SOURCE, runs);
    task.source = data;
    task.source_stride = arrival->stride;
    backend_copy(device->host, &task);
}

void chunk_fetch(Device *device, Stream stream, DeviceAddress source, int64_t stride,
                 const CopyTask *task, const Chunk *chunk) {
    const Arrival arrival = {task, *chunk, stride};
    staging_fetch(device, stream, source, chunk_bytes(chunk, task->type, stride), unpack, &arrival,
                  sizeof arrival);
}
