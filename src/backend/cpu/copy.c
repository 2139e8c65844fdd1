/* Local copies: divided among threads and, if they transpose, cut into tiles that fit in cache. */
#include "backend/cpu/kernels.h"

#include "base/integers.h"
#include "base/memory.h"

#include <omp.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>

enum {
    /* Less than this does not pay for waking a thread. */
    LEAST_BYTES_PER_THREAD = 1 << 17,
    /* A tile is this long in the source's and in the target's columns. */
    TILE_SOURCE_BYTES = 256,
    TILE_TARGET_BYTES = 1024,
    /* The extra line keeps the staged columns out of each other's cache sets. */
    STAGE_STRIDE_BYTES = TILE_TARGET_BYTES + CACHE_LINE,
    /* Fewer already keep a node's memory busy. */
    MOST_COPYING_THREADS = 64,
};

/* Cuts a list of runs into consecutive pieces. */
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

/* Lists each source index, times `scale`, and makes the runs start from the list's positions. Runs
 * that then follow on each other are joined. */
static void list_sources(RunList *list, int64_t scale, int64_t *sources) {
    const Run *end = list->runs + list->count;
    int64_t position = 0;
    list->count = 0;
    for (const Run *next = list->runs; next < end; next++) {
        const Run run = *next;
        for (int64_t i = 0; i < run.length; i++) {
            sources[position + i] = (run.from + i) * scale;
        }
        Run *last = list->runs + larger(list->count - 1, 0);
        if (list->count > 0 && last->to + last->length == run.to) {
            last->length += run.length;
        } else {
            list->runs[list->count++] = (Run){position, run.to, run.length};
        }
        position += run.length;
    }
}

/* The rows of a tile, with the runs starting from the positions in the list of indices. */
typedef struct {
    RunList list;
    Run runs[TILE_MOST_ROWS];
    int64_t indices[TILE_MOST_ROWS];
} TileRows;

/* What a thread works in. It is too large for the stack, of which a program's thread may have only
 * 128 KiB, and a copy has no way to report that an allocation failed. */
typedef struct {
    alignas(CACHE_LINE) char stage[TILE_MOST_ROWS * STAGE_STRIDE_BYTES];
    RowPattern pattern;
    TileRows tiles[2];
    Run columns[TILE_MOST_COLUMNS];
    atomic_bool is_taken;
} CopyScratch;

/* A thread finds its own free, and still in its cache, unless two copies run at once. The pages of
 * the others are never touched. */
static CopyScratch *take_scratch(int thread) {
    static CopyScratch pool[MOST_COPYING_THREADS];
    while (atomic_exchange_explicit(&pool[thread].is_taken, true, memory_order_acquire)) {
        thread = (thread + 1) % MOST_COPYING_THREADS;
    }
    return &pool[thread];
}

static void take_rows(RunCutter *cutter, int bytes, TileRows *rows) {
    rows->list.runs = rows->runs;
    cutter_take(cutter, TILE_SOURCE_BYTES / bytes, &rows->list);
    list_sources(&rows->list, 1, rows->indices);
}

static void look_ahead_to(const TileRows *next, int64_t columns_written, Lookahead *lookahead) {
    lookahead->columns_each = (int)divide_up(lookahead->column_count, columns_written);
    lookahead->line_count = 0;
    for (int64_t i = 0, covered = 0; i < next->list.length; i++) {
        const int64_t offset = next->indices[i] * lookahead->element_bytes;
        if (offset >= covered || i + 1 == next->list.length) {
            lookahead->line_offsets[lookahead->line_count++] = offset;
            covered = offset + CACHE_LINE;
        }
    }
}

/* Goes down some columns tile by tile. A tile passes through a stage in cache, so that the target
 * is written in long runs, and meanwhile the next is on its way from memory. */
static void transpose_columns(const TypedKernels *kernels, const CopyTask *task, RunList *columns,
                              CopyScratch *scratch) {
    const int bytes = elements[task->type].bytes;
    char *stage = scratch->stage;
    int64_t column_offsets[TILE_MOST_COLUMNS];
    list_sources(columns, task->source_stride, column_offsets);
    CopyTask unstage = *task;
    unstage.source = stage;
    unstage.source_stride = STAGE_STRIDE_BYTES / bytes;
    unstage.rows = *columns;
    RowPattern *pattern = &scratch->pattern;
    row_pattern_fill(pattern, &unstage, true);
    Lookahead lookahead = {task->source, column_offsets, bytes,
                           .column_count = (int)columns->length};
    pattern->lookahead = &lookahead;

    TileRows *tiles = scratch->tiles;
    RunCutter down = cutter_start(&task->rows);
    take_rows(&down, bytes, &tiles[0]);
    for (int now = 0; tiles[now].list.length > 0; now = !now) {
        const TileRows *rows = &tiles[now];
        take_rows(&down, bytes, &tiles[!now]);
        look_ahead_to(&tiles[!now], rows->list.length, &lookahead);
        kernels->transpose(&(TransposeTile){task->source, rows->indices, column_offsets,
                                            (int)rows->list.length, (int)columns->length, stage,
                                            unstage.source_stride});
        unstage.columns = rows->list;
        kernels->copy(&unstage, pattern);
    }
    pattern->lookahead = NULL;
}

/* Setting up each short column costs more than moving its elements one by one. For a transpose into
 * 4 or 7 rows, it doubles the time. */
static bool is_narrow(const CopyTask *task) {
    const int64_t side = smaller(task->rows.length, task->columns.length);
    return task->rows.length < SHORT_RUN ||
           (task->transpose && side * elements[task->type].bytes <= CACHE_LINE);
}

static void copy_alone(const Backend *backend, const CopyTask *task, int thread) {
    const TypedKernels *kernels = backend->kernels->typed[task->type];
    if (is_narrow(task)) {
        kernels->copy_narrow(task);
        return;
    }
    CopyScratch *scratch = take_scratch(thread);
    if (task->transpose) {
        RunList columns = {.runs = scratch->columns};
        RunCutter across = cutter_start(&task->columns);
        while (cutter_take(&across, TILE_TARGET_BYTES / elements[task->type].bytes, &columns)) {
            transpose_columns(kernels, task, &columns, scratch);
        }
    } else {
        row_pattern_fill(&scratch->pattern, task, false);
        kernels->copy(task, &scratch->pattern);
    }
    atomic_store_explicit(&scratch->is_taken, false, memory_order_release);
    if (task->update.stream) {
        backend->kernels->fence();
    }
}

void *scratch_borrow(void) {
    CopyScratch *scratch = take_scratch(omp_get_thread_num() % MOST_COPYING_THREADS);
    _Static_assert(sizeof scratch->stage >= SCRATCH_BYTES, "the stage must have room");
    return scratch;
}

void scratch_return(void *scratch) {
    atomic_store_explicit(&((CopyScratch *)scratch)->is_taken, false, memory_order_release);
}

/* Shares are ranges of the target's columns if there are enough, so that they have no lines in
 * common. */
void backend_copy_share(const Backend *backend, const CopyTask *task, int share, int shares) {
    CopyTask part = *task;
    RunList *target_columns = task->transpose ? &part.rows : &part.columns;
    RunList *target_rows = task->transpose ? &part.columns : &part.rows;
    RunList *divided = target_columns->length >= shares * 4L ? target_columns : target_rows;
    const int64_t length = divide_up(divided->length, shares);
    RunCutter cutter = cutter_start(divided);
    Run runs[COPY_MOST_RUNS];
    divided->runs = runs;
    cutter_take(&cutter, length * share, divided);
    if (cutter_take(&cutter, length, divided)) {
        copy_alone(backend, &part, omp_get_thread_num() % MOST_COPYING_THREADS);
    }
}

bool backend_is_finite(const Backend *backend, weft_type type, const void *values, int64_t rows,
                       int64_t columns, int64_t stride) {
    return backend->kernels->typed[type]->is_finite(values, rows, columns, stride);
}

int backend_copy_threads(const Backend *backend, int64_t bytes) {
    return (int)larger(
        smaller(smaller(backend->threads, MOST_COPYING_THREADS), bytes / LEAST_BYTES_PER_THREAD),
        1);
}

/* Columns without gaps are one long column. Adding 7 rows of floats then takes under a tenth as
 * long. */
static bool is_contiguous(const CopyTask *task) {
    const int64_t rows = task->rows.length;
    return !task->transpose && task->rows.count == 1 && task->columns.count == 1 &&
           task->columns.length > 1 && task->source_stride == rows && task->target_stride == rows;
}

void backend_copy(const Backend *backend, const CopyTask *task) {
    if (is_contiguous(task)) {
        const Run rows = task->rows.runs[0];
        const Run columns = task->columns.runs[0];
        Run all = {rows.from + columns.from * rows.length, rows.to + columns.to * rows.length,
                   rows.length * columns.length};
        CopyTask joined = *task;
        joined.rows = (RunList){&all, 1, all.length};
        joined.columns = (RunList){&(Run){0, 0, 1}, 1, 1};
        backend_copy(backend, &joined);
        return;
    }
    const int threads = backend_copy_threads(backend, task->rows.length * task->columns.length *
                                                          elements[task->type].bytes);
    if (threads == 1) {
        copy_alone(backend, task, 0);
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int thread = 0; thread < threads; thread++) {
        backend_copy_share(backend, task, thread, threads);
    }
}
