#include "backend/device/streamer.h"

#include "backend/device/chunks.h"
#include "backend/device/staging.h"
#include "base/element.h"
#include "base/integers.h"

enum {
    /* A slice's product reads and writes all of C. At this depth that takes an H100 a seventh of
     * the time of the arithmetic, which hides it; and the first slice, which nothing hides, is
     * short. */
    SLICE_DEPTH = 1024,
    /* One slot is multiplied, one is filled, and one absorbs the jitter between them. */
    LEAST_SLOTS = 3,
    /* Tiles and long strides are multiples of this, which aligns columns as tensor cores want. */
    MULTIPLE = 16,
    LEAST_PADDED_ROWS = 128,
    /* A strip fills at least this many pinned buffers. At their full size that gives each
     * multiprocessor several tiles of 128 x 128. */
    STRIP_BUFFERS = 4,
    /* From this size on C would not stay in the host's cache anyway. */
    STREAMED_BYTES = 8 << 20,
};

static int64_t padded(int64_t rows) {
    return rows < LEAST_PADDED_ROWS ? rows : round_up(rows, MULTIPLE);
}

static void measure(const StreamerNeeds *needs, int alignment, StreamerPlan *plan) {
    const int64_t size = elements[needs->type].bytes;
    const int64_t rows = padded(plan->rows);
    const int64_t columns = padded(plan->columns);
    const int64_t depth = padded(plan->depth);
    plan->a_bytes = needs->streams_a * round_up(saturating_product(rows * size, depth), alignment);
    plan->b_bytes =
        needs->streams_b * round_up(saturating_product(columns * size, depth), alignment);
    plan->c_bytes =
        needs->streams_c * round_up(saturating_product(rows * size, columns), alignment);
}

/* A large tile of C saves uploads, and a deep slice only passes over device memory. */
static int64_t *extent_to_halve(StreamerPlan *plan) {
    enum { EDGE_PER_DEPTH = 8 };
    int64_t *edge = plan->rows > plan->columns ? &plan->rows : &plan->columns;
    return plan->depth > MULTIPLE && plan->depth * EDGE_PER_DEPTH >= *edge ? &plan->depth : edge;
}

StreamerPlan streamer_plan(const StreamerNeeds *needs, int64_t room, int alignment) {
    const bool slices = needs->streams_a || needs->streams_b || needs->streams_c;
    StreamerPlan plan = {.rows = needs->m,
                         .columns = needs->n,
                         .depth = slices ? smaller(needs->k, SLICE_DEPTH) : needs->k};
    plan.slots = (int)smaller(divide_up(needs->k, plan.depth) + LEAST_SLOTS - 1, STREAMER_SLOTS);
    for (measure(needs, alignment, &plan); streamer_bytes(&plan) > room;
         measure(needs, alignment, &plan)) {
        int64_t *extent = extent_to_halve(&plan);
        const bool is_mostly_ring = streamer_bytes(&plan) > 2 * plan.c_bytes;
        if (plan.slots > LEAST_SLOTS && (is_mostly_ring || *extent <= MULTIPLE)) {
            plan.slots--;
        } else if (*extent > MULTIPLE) {
            *extent = round_up(divide_up(*extent, 2), MULTIPLE);
        } else {
            break;
        }
    }
    return plan;
}

void streamer_open(Streamer *streamer, Device *device, const StreamerNeeds *needs) {
    *streamer = (Streamer){.device = device};
    const int64_t reach = saturating_product(device->facts.gemm_reach, elements[needs->type].bytes);
    const StreamerPlan plan =
        streamer_plan(needs, smaller(device_room(device), reach), device->facts.alignment);
    streamer->plan = plan;
    streamer->buffer = device_take(device, streamer_bytes(&plan));
    streamer->sum = device_part(device, streamer->buffer, plan.c_bytes);
    for (int slot = 0; slot < plan.slots; slot++) {
        streamer->slots[slot] = device_part(device, streamer->buffer, plan.a_bytes + plan.b_bytes);
    }
}

void streamer_close(Streamer *streamer) {
    if (streamer->buffer) {
        device_give_back(streamer->device, streamer->buffer);
        for (int slot = 0; slot < STREAMER_SLOTS; slot++) {
            device_forget(streamer->device, &streamer->slot_used[slot]);
        }
        for (int strip = 0; strip < STREAMER_STRIPS; strip++) {
            device_forget(streamer->device, &streamer->strip_done[strip]);
        }
    }
    *streamer = (Streamer){0};
}

/* A product, or a part of one, together with the memory that its pointers refer to. */
typedef struct {
    GemmTask task;
    GemmBuffers buffers;
    int slot;
} Slice;

static DeviceAddress chunk_address(DeviceAddress array, int64_t stride, weft_type type,
                                   const Chunk *chunk) {
    return address_plus(array, (chunk->first[ROW_RUNS] + chunk->first[COLUMN_RUNS] * stride) *
                                   elements[type].bytes);
}

/* Uploads op(matrix), which is rows x columns, and makes `data` and `stride` those of the copy. */
static void upload(Device *device, weft_type type, weft_op op, int64_t rows, int64_t columns,
                   const void **data, int64_t *stride, DeviceAddress target) {
    const Chunk whole = {
        .count = {op == WEFT_OP_N ? rows : columns, op == WEFT_OP_N ? columns : rows}};
    Run runs[2] = {{.length = whole.count[ROW_RUNS]}, {.length = whole.count[COLUMN_RUNS]}};
    const CopyTask task = {.type = type,
                           .source = *data,
                           .source_stride = *stride,
                           .rows = {&runs[0], 1, runs[0].length},
                           .columns = {&runs[1], 1, runs[1].length}};
    *data = address_pointer(target);
    *stride = padded(whole.count[ROW_RUNS]);
    const int64_t capacity = staging_bytes(device) / elements[type].bytes;
    for (Chunk chunk = {0}; chunk_next(&chunk, &whole, *stride, capacity);) {
        chunk_send(device, STREAM_UPLOAD, &task, &chunk,
                   chunk_address(target, *stride, type, &chunk), *stride);
    }
}

/* Slice `number` of a tile's product, with its inputs on the device for what is computed next. */
static Slice load(Streamer *streamer, const Slice *tile, int64_t number) {
    Device *device = streamer->device;
    const StreamerPlan *plan = &streamer->plan;
    const int64_t start = number * plan->depth;
    Slice slice = {gemm_terms(&tile->task, start, smaller(plan->depth, tile->task.k - start)),
                   tile->buffers, (int)(streamer->slices++ % plan->slots)};
    GemmTask *task = &slice.task;
    const DeviceAddress slot = {streamer->slots[slice.slot], 0};
    device_await(device, STREAM_UPLOAD, &streamer->slot_used[slice.slot]);
    if (!slice.buffers.a) {
        upload(device, task->type, task->op_a, task->m, task->k, &task->a, &task->a_stride, slot);
        slice.buffers.a = slot.buffer;
    }
    if (!slice.buffers.b) {
        upload(device, task->type, task->op_b, task->k, task->n, &task->b, &task->b_stride,
               address_plus(slot, plan->a_bytes));
        slice.buffers.b = slot.buffer;
    }
    device_order(device, STREAM_UPLOAD, STREAM_COMPUTE);
    return slice;
}

static int64_t strip_width(const Device *device, const GemmTask *tile) {
    const int64_t least =
        STRIP_BUFFERS * staging_bytes(device) / (tile->m * elements[tile->type].bytes);
    return round_up(larger(divide_up(tile->n, STREAMER_STRIPS), least), MULTIPLE);
}

/* Everything is queued before the first fetch, since fetching keeps the host busy. */
static void multiply_by_strips(Streamer *streamer, const GemmTask *tile, const Slice *slices,
                               int count) {
    Device *device = streamer->device;
    const int64_t width = strip_width(device, tile);
    for (int64_t j = 0; j < tile->n; j += width) {
        for (const Slice *slice = slices; slice < slices + count; slice++) {
            const GemmTask strip = gemm_columns(&slice->task, j, smaller(width, tile->n - j));
            (void)DEVICE_CALL(device, gemm, &strip, &slice->buffers);
        }
        device_mark(device, STREAM_COMPUTE, &streamer->strip_done[j / width]);
    }
    for (const Slice *slice = slices; slice < slices + count; slice++) {
        device_mark(device, STREAM_COMPUTE, &streamer->slot_used[slice->slot]);
    }
}

static void add_to_host(Streamer *streamer, const GemmTask *tile) {
    Device *device = streamer->device;
    const int64_t size = elements[tile->type].bytes;
    Run runs[2] = {{.length = tile->m}, {.length = tile->n}};
    const CopyTask task = {.type = tile->type,
                           .target = tile->c,
                           .target_stride = tile->c_stride,
                           .rows = {&runs[0], 1, tile->m},
                           .columns = {&runs[1], 1, tile->n},
                           .update = {.alpha = weft_real(1),
                                      .beta = streamer->beta,
                                      .stream = tile->m * tile->n * size >= STREAMED_BYTES}};
    const DeviceAddress sum = {streamer->sum, 0};
    const int64_t stride = padded(tile->m);
    const int64_t width = strip_width(device, tile);
    for (int64_t j = 0; j < tile->n; j += width) {
        device_await(device, STREAM_DOWNLOAD, &streamer->strip_done[j / width]);
        const Chunk strip = {{0, j}, {tile->m, smaller(width, tile->n - j)}};
        for (Chunk chunk = {0}; chunk_next(&chunk, &strip, stride, staging_bytes(device) / size);) {
            chunk_fetch(device, STREAM_DOWNLOAD, chunk_address(sum, stride, tile->type, &chunk),
                        stride, &task, &chunk);
        }
    }
    staging_deliver(device);
    streamer->holds_sum = false;
}

/* The product as the device sees it: if C is the host's, into the sum that stands in for it. */
static Slice aim(Streamer *streamer, const GemmTask *task, const GemmBuffers *buffers) {
    Slice tile = {.task = *task, .buffers = *buffers};
    if (!buffers->c) {
        tile.task.c = tile.buffers.c = streamer->sum;
        tile.task.c_stride = padded(task->m);
        tile.task.beta = weft_real(streamer->holds_sum);
        streamer->beta = streamer->holds_sum ? streamer->beta : task->beta;
        streamer->holds_sum = streamer->holds_sum || task->k > 0;
    }
    return tile;
}

static void multiply_tile(Streamer *streamer, const GemmTask *task, const GemmBuffers *buffers,
                          bool is_last) {
    Device *device = streamer->device;
    const Slice tile = aim(streamer, task, buffers);
    const bool fetches = is_last && streamer->holds_sum;
    const int64_t slices = divide_up(task->k, streamer->plan.depth);
    /* The early slices hide the uploads, and those held back hide the download. */
    const int held =
        fetches && device->api->shares_buffers && strip_width(device, task) < task->n
            ? (int)smaller(divide_up(slices, 2), streamer->plan.slots - (LEAST_SLOTS - 1))
            : 0;
    for (int64_t number = 0; number < slices - held && device_is_well(device); number++) {
        const Slice slice = load(streamer, &tile, number);
        (void)DEVICE_CALL(device, gemm, &slice.task, &slice.buffers);
        device_mark(device, STREAM_COMPUTE, &streamer->slot_used[slice.slot]);
    }
    if (fetches) {
        Slice last[STREAMER_SLOTS];
        for (int i = 0; i < held; i++) {
            last[i] = load(streamer, &tile, slices - held + i);
        }
        multiply_by_strips(streamer, task, last, held);
        add_to_host(streamer, task);
    }
}

void streamer_multiply(Streamer *streamer, const GemmTask *task, const GemmBuffers *buffers,
                       bool is_last) {
    const StreamerPlan *plan = &streamer->plan;
    const bool fits = task->m <= plan->rows && task->n <= plan->columns;
    for (int64_t j = 0; j < task->n && device_is_well(streamer->device); j += plan->columns) {
        const GemmTask columns = gemm_columns(task, j, smaller(plan->columns, task->n - j));
        for (int64_t i = 0; i < task->m && device_is_well(streamer->device); i += plan->rows) {
            const GemmTask tile = gemm_rows(&columns, i, smaller(plan->rows, task->m - i));
            multiply_tile(streamer, &tile, buffers, is_last || !fits);
        }
    }
}
