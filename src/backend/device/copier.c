#include "backend/device/copier.h"

#include "backend/device/chunks.h"
#include "backend/device/registry.h"
#include "backend/device/staging.h"
#include "base/element.h"
#include "base/integers.h"

extern const char kernel_text_copy[];

enum {
    /* As in kernels/copy.cl. */
    TILE = 32,
    THREADS = 256,
    TRANSPOSES = 1,
    CONJUGATES = 2,
    READS = 4,
    SCALES = 8,
    ADDS = 16,

    LEAST_CHUNK_BYTES = 1 << 10,
    /* A chunk takes at most one in so many bytes of the room, which leaves most to the products. */
    CHUNK_SHARE = 24,
};

/* A run as the kernel looks it up: by how many rows or columns the runs before it hold. */
typedef struct {
    int64_t start, from, to;
} ListedRun;

enum { TABLE_BYTES = sizeof(ListedRun) * 2 * COPY_MOST_RUNS };

void copier_open(Copier *copier, Device *device) {
    const int64_t share = device_room(device) / CHUNK_SHARE / LEAST_CHUNK_BYTES;
    *copier = (Copier){device, .inbound = STREAM_COMPUTE, .outbound = STREAM_DOWNLOAD};
    copier->chunk_bytes = smaller(larger(share, 1) * LEAST_CHUNK_BYTES, staging_bytes(device));
    const int64_t bytes = round_up(TABLE_BYTES + copier->chunk_bytes, device->facts.alignment);
    /* Where memory is this short, the products need it more than a third stream does. */
    const Stream first = copier->chunk_bytes > TABLE_BYTES ? STREAM_UPLOAD : STREAM_COMPUTE;
    copier->buffer = device_take(device, (STREAMS - first) * bytes);
    for (Stream stream = first; stream < STREAMS; stream++) {
        copier->parts[stream] = device_part(device, copier->buffer, bytes);
    }
}

void copier_close(Copier *copier) {
    if (copier->buffer) {
        device_give_back(copier->device, copier->buffer);
    }
    *copier = (Copier){0};
}

static ListedRun *list_runs(const RunList *list, ListedRun *listed) {
    int64_t start = 0;
    for (const Run *run = list->runs; run < list->runs + list->count; run++) {
        *listed++ = (ListedRun){start, run->from, run->to};
        start += run->length;
    }
    return listed;
}

static int mode_of(const CopyTask *task) {
    const Update *update = &task->update;
    return (task->transpose ? TRANSPOSES : 0) | (update->conjugate ? CONJUGATES : 0) |
           (scalar_is(update->alpha, 0) ? 0 : READS) | (scalar_is(update->alpha, 1) ? 0 : SCALES) |
           (scalar_is(update->beta, 0) ? 0 : ADDS);
}

static void launch(const Copier *copier, Stream stream, const CopyTask *task, DeviceAddress source,
                   DeviceAddress target) {
    Device *device = copier->device;
    const DeviceAddress table = {copier->parts[stream], 0};
    ListedRun listed[2 * COPY_MOST_RUNS];
    const ListedRun *end = list_runs(&task->columns, list_runs(&task->rows, listed));
    staging_upload(device, stream, listed, table, (end - listed) * (int64_t)sizeof *listed);

    const int mode = mode_of(task);
    KernelScalar scalars[2];
    const Launch work = {
        device_kernel(device, &(KernelRecipe){kernel_text_copy, "copy_runs", task->type, NULL}),
        divide_up(task->rows.length, TILE) * divide_up(task->columns.length, TILE),
        THREADS,
        {ARGUMENT(target.buffer), ARGUMENT(target.offset), ARGUMENT(task->target_stride),
         ARGUMENT(source.buffer), ARGUMENT(source.offset), ARGUMENT(task->source_stride),
         ARGUMENT(table.buffer), ARGUMENT(task->rows.count), ARGUMENT(task->rows.length),
         ARGUMENT(task->columns.count), ARGUMENT(task->columns.length),
         scalar_argument(task->type, task->update.alpha, &scalars[0]),
         scalar_argument(task->type, task->update.beta, &scalars[1]), ARGUMENT(mode)}};
    device_launch(device, stream, &work);
}

static bool next_chunk(const Copier *copier, const CopyTask *task, Chunk *chunk) {
    const Chunk whole = {.count = {task->rows.length, task->columns.length}};
    return device_is_well(copier->device) &&
           chunk_next(chunk, &whole, task->rows.length,
                      copier->chunk_bytes / elements[task->type].bytes);
}

static void copy_from_host(const Copier *copier, const CopyTask *task, DeviceAddress target) {
    const DeviceAddress stage = {copier->parts[copier->inbound], TABLE_BYTES};
    for (Chunk chunk = {0}; next_chunk(copier, task, &chunk);) {
        CopyTask unturned = *task;
        unturned.transpose = false;
        chunk_send(copier->device, copier->inbound, &unturned, &chunk, stage,
                   chunk.count[ROW_RUNS]);
        Run runs[2][COPY_MOST_RUNS];
        CopyTask scatter = chunk_task(task, &chunk, PACKED_SOURCE, runs);
        scatter.source_stride = chunk.count[ROW_RUNS];
        launch(copier, copier->inbound, &scatter, stage, target);
    }
}

static CopyTask transposed_if(bool transpose, const CopyTask *task) {
    CopyTask oriented = *task;
    oriented.rows = transpose ? task->columns : task->rows;
    oriented.columns = transpose ? task->rows : task->columns;
    oriented.transpose = task->transpose != transpose;
    return oriented;
}

/* Chunks are cut, and travel, the way the target is oriented. */
static void copy_to_host(const Copier *copier, const CopyTask *task, DeviceAddress source) {
    const DeviceAddress stage = {copier->parts[copier->outbound], TABLE_BYTES};
    const CopyTask arrival = transposed_if(task->transpose, task);
    for (Chunk chunk = {0}; next_chunk(copier, &arrival, &chunk);) {
        Run runs[2][COPY_MOST_RUNS];
        const CopyTask part = chunk_task(&arrival, &chunk, PACKED_TARGET, runs);
        CopyTask gather = transposed_if(task->transpose, &part);
        gather.target_stride = chunk.count[ROW_RUNS];
        gather.update = UPDATE_MOVE;
        launch(copier, copier->outbound, &gather, source, stage);
        chunk_fetch(copier->device, copier->outbound, stage, gather.target_stride, &arrival,
                    &chunk);
    }
    staging_deliver(copier->device);
}

void copier_run(const Copier *copier, const CopyTask *task, void *source_buffer,
                void *target_buffer) {
    if (!source_buffer) {
        copy_from_host(copier, task, address_of(target_buffer, task->target));
    } else if (!target_buffer) {
        copy_to_host(copier, task, address_of(source_buffer, task->source));
    } else {
        launch(copier, copier->inbound, task, address_of(source_buffer, task->source),
               address_of(target_buffer, task->target));
    }
}
