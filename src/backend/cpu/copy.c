/* Local copies: divided among threads and, if they transpose, cut into tiles that fit in cache. */
#include "backend/cpu/kernels.h"

#include "base/integers.h"
#include "base/memory.h"

#include <stdalign.h>

enum {
    /* Less than this does not pay for waking a thread. */
    LEAST_BYTES_PER_THREAD = 1 << 17,
    /* A tile is this long in the source's and in the target's columns. */
    TILE_SOURCE_BYTES = 1024,
    TILE_TARGET_BYTES = 1024,
    /* The extra line keeps the staged columns out of each other's cache sets. */
    STAGE_STRIDE_BYTES = TILE_TARGET_BYTES + CACHE_LINE,
};

static void copy_columns(const TypedKernels *kernels, const CopyTask *task, bool source_is_cached) {
    RowPattern rows;
    row_pattern_fill(&rows, task, source_is_cached);
    kernels->copy(task, &rows);
}

/* Deals a list of runs out in consecutive pieces. */
typedef struct {
    const Run *next, *end;
    int64_t used; /* of the next run */
} RunCutter;

static RunCutter cutter_start(const RunList *list) {
    return (RunCutter){list->runs, list->runs + list->count, 0};
}

static bool cutter_take(RunCutter *cutter, int64_t length, RunList *piece) {
    piece->count = 0;
    piece->length = 0;
    while (cutter->next < cutter->end && piece->length < length) {
        const Run *run = cutter->next;
        const int64_t taken = smaller(run->length - cutter->used, length - piece->length);
        piece->runs[piece->count++] =
            (Run){run->from + cutter->used, run->to + cutter->used, taken};
        piece->length += taken;
        cutter->used += taken;
        if (cutter->used == run->length) {
            cutter->next++;
            cutter->used = 0;
        }
    }
    return piece->count > 0;
}

/* Lists each source index, times `scale`, and makes the runs start from the list's positions. */
static void list_sources(RunList *list, int64_t scale, int64_t *sources) {
    int64_t position = 0;
    for (Run *run = list->runs; run < list->runs + list->count; run++) {
        for (int64_t i = 0; i < run->length; i++) {
            sources[position + i] = (run->from + i) * scale;
        }
        run->from = position;
        position += run->length;
    }
}

/* The tile goes through a stage in cache, so that memory sees long runs on both sides. Storing the
 * squares straight into a message is slower: its lines were last in the receiver's cache. */
static void transpose_tile(const TypedKernels *kernels, const CopyTask *task, TransposeTile *tile,
                           const RunList *rows, const RunList *columns) {
    const int bytes = elements[task->type].bytes;
    alignas(CACHE_LINE) char stage[TILE_MOST_ROWS * STAGE_STRIDE_BYTES];
    tile->out = stage;
    tile->out_stride = STAGE_STRIDE_BYTES / bytes;
    kernels->transpose(tile);
    CopyTask unstage = *task;
    unstage.source = stage;
    unstage.source_stride = tile->out_stride;
    unstage.rows = *columns;
    unstage.columns = *rows;
    copy_columns(kernels, &unstage, true);
}

static void transpose_by_tiles(const TypedKernels *kernels, const CopyTask *task) {
    const int bytes = elements[task->type].bytes;
    Run row_runs[TILE_MOST_ROWS];
    Run column_runs[TILE_MOST_COLUMNS];
    int64_t row_indices[TILE_MOST_ROWS];
    int64_t column_offsets[TILE_MOST_COLUMNS];
    RunList rows = {.runs = row_runs};
    RunList columns = {.runs = column_runs};
    RunCutter across = cutter_start(&task->columns);
    while (cutter_take(&across, TILE_TARGET_BYTES / bytes, &columns)) {
        list_sources(&columns, task->source_stride, column_offsets);
        RunCutter down = cutter_start(&task->rows);
        while (cutter_take(&down, TILE_SOURCE_BYTES / bytes, &rows)) {
            list_sources(&rows, 1, row_indices);
            TransposeTile tile = {.source = task->source,
                                  .rows = row_indices,
                                  .column_offsets = column_offsets,
                                  .row_count = (int)rows.length,
                                  .column_count = (int)columns.length};
            transpose_tile(kernels, task, &tile, &rows, &columns);
        }
    }
}

static void copy_alone(const Backend *backend, const CopyTask *task) {
    const TypedKernels *kernels = backend->kernels->typed[task->type];
    if (task->transpose) {
        transpose_by_tiles(kernels, task);
    } else {
        copy_columns(kernels, task, false);
    }
}

/* Threads take ranges of the target's columns if there are enough, so that they share no lines. */
static void copy_share(const Backend *backend, const CopyTask *task, int thread, int threads) {
    CopyTask share = *task;
    RunList *target_columns = task->transpose ? &share.rows : &share.columns;
    RunList *target_rows = task->transpose ? &share.columns : &share.rows;
    RunList *divided = target_columns->length >= threads * 4L ? target_columns : target_rows;
    const int64_t length = divide_up(divided->length, threads);
    RunCutter cutter = cutter_start(divided);
    Run runs[COPY_MOST_RUNS];
    divided->runs = runs;
    cutter_take(&cutter, length * thread, divided);
    if (cutter_take(&cutter, length, divided)) {
        copy_alone(backend, &share);
    }
}

void backend_copy(const Backend *backend, const CopyTask *task) {
    const int64_t bytes = task->rows.length * task->columns.length * elements[task->type].bytes;
    const int threads = (int)smaller(backend->threads, bytes / LEAST_BYTES_PER_THREAD);
    if (threads <= 1) {
        copy_alone(backend, task);
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int thread = 0; thread < threads; thread++) {
        copy_share(backend, task, thread, threads);
    }
}
