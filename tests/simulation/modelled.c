/* Local work that takes simulated time and touches no memory. The linker puts these in the place of
 * the library's own; its planner, schedules and messages are the real ones. */
#include "base/element.h"
#include "base/memory.h"
#include "costs.h"
#include "dense/run/local.h"
#include "product_speeds.h"
#include "rank.h"
#include "support/expect.h"

#include <sys/mman.h>
#include <sys/shm.h>

/* With the original's type, so that a change to it does not go unseen. */
#define REPLACE(original, stand_in) __typeof__(original)(stand_in) __asm__("__wrap_" #original)

REPLACE(backend_gemm, modelled_gemm);
REPLACE(backend_solve, modelled_solve);
REPLACE(backend_cholesky, modelled_cholesky);
REPLACE(backend_copy, modelled_copy);
REPLACE(backend_copy_ragged, modelled_ragged_copy);
REPLACE(crossed_copy, modelled_crossed_copy);
REPLACE(local_scale, modelled_scale);
REPLACE(memory_allocate, modelled_allocate);
REPLACE(memory_release, modelled_release);
REPLACE(shmget, segment_create);
REPLACE(shmat, segment_attach);
REPLACE(shmdt, segment_detach);
REPLACE(shmctl, segment_control);
REPLACE(madvise, segment_advise);

void modelled_gemm(const Backend *backend, const GemmTask *task) {
    (void)backend;
    const double flops =
        (double)task->m * (double)task->n * (double)task->k * elements[task->type].flops;
    rank_spend(flops / FLOPS_PER_SECOND * product_slowdown(task->m, task->n, task->k));
}

void modelled_solve(const Backend *backend, const SolveTask *task) {
    (void)backend;
    rank_spend(solve_products(task) * elements[task->type].flops / SOLVE_FLOPS_PER_SECOND);
}

int64_t modelled_cholesky(const Backend *backend, const TriangleTask *task) {
    (void)backend;
    rank_spend(triangle_products(task->order) * elements[task->type].flops /
               CHOLESKY_FLOPS_PER_SECOND);
    return task->order;
}

static double pass_seconds(weft_type type, int64_t rows, int64_t columns) {
    return (double)rows * (double)columns * elements[type].bytes / MEMORY_BYTES_PER_SECOND;
}

void modelled_copy(const Backend *backend, const CopyTask *task) {
    (void)backend;
    const int passes = scalar_is(task->update.beta, 0) ? 2 : 3;
    const double runs = (double)task->rows.count * (double)task->columns.length;
    rank_spend(passes * pass_seconds(task->type, task->rows.length, task->columns.length) +
               runs * SECONDS_PER_RUN);
}

void modelled_ragged_copy(const Backend *backend, const RaggedCopy *copy) {
    (void)backend;
    int64_t count = 0;
    for (int j = 0; j < copy->rows.count; j++) {
        count += copy->rows.runs[j].length;
    }
    const int passes = scalar_is(copy->update.beta, 0) ? 2 : 3;
    rank_spend(passes * pass_seconds(copy->type, count, 1) + copy->rows.count * SECONDS_PER_RUN);
}

int64_t modelled_crossed_copy(const Backend *backend, weft_type type,
                              const Redistribution *redistribution, const LocalCopy *copy) {
    (void)backend, (void)redistribution;
    const Overlap *overlaps = copy->message->overlaps;
    rank_spend(3 * pass_seconds(type, overlaps[ROWS].count, overlaps[COLUMNS].count));
    return 0; /* it only places the next piece, in memory that nothing touches */
}

void modelled_scale(weft_context *context, const weft_matrix *matrix, weft_scalar beta) {
    (void)context;
    const int passes = scalar_is(beta, 1) ? 0 : scalar_is(beta, 0) ? 1 : 2;
    rank_spend(passes * pass_seconds(matrix->type, matrix->local[ROWS], matrix->local[COLUMNS]));
}

void *modelled_allocate(int64_t bytes) {
    return rank_reserve(bytes);
}

void modelled_release(void *memory, int64_t bytes) {
    (void)memory, (void)bytes;
}

/* All ranks are in this process, so a segment needs only one address. Mapping each for 64
 * neighbours would also take more mappings than Linux allows a process. */
enum { MOST_SEGMENTS = 1 << 16 };
static void *segments[MOST_SEGMENTS];

int segment_create(key_t key, size_t bytes, int flags) {
    (void)key, (void)flags;
    static int count;
    EXPECT(count < MOST_SEGMENTS);
    segments[count] = rank_reserve((int64_t)bytes);
    return count++;
}

void *segment_attach(int segment, const void *address, int flags) {
    (void)address, (void)flags;
    return segments[segment];
}

int segment_detach(const void *address) {
    (void)address;
    return 0;
}

int segment_control(int segment, int command, struct shmid_ds *facts) {
    (void)segment, (void)command, (void)facts;
    return 0;
}

int segment_advise(void *address, size_t bytes, int advice) {
    (void)address, (void)bytes, (void)advice;
    return 0;
}
