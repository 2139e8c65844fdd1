/* Passes over a rank's blocks, shared among its threads. */
#pragma once

#include "sparse/matrix/storage.h"
#include "sparse/tuning.h"

/* How many threads it pays to wake for a pass over so many blocks, which hold so many bytes. */
static inline int threads_for_blocks(const weft_context *context, int64_t blocks, int64_t bytes) {
    return (int)smaller(context->backend.threads,
                        (blocks * CACHE_LINE + bytes) / BYTES_PER_THREAD + 1);
}

/* OpenMP ends the threads that a smaller team leaves out, so a team is one thread or all. */
static inline int team_for(const weft_context *context, int64_t shares) {
    return shares > 1 ? context->backend.threads : 1;
}

/* Runs task(share, shares, ...) for each share, on one thread each. Even a team of one costs OpenMP
 * a system call, which a small multiply would notice. */
#define EACH_SHARE(context, shares, task, ...)                                                     \
    do {                                                                                           \
        const int share_count = (shares);                                                          \
        if (share_count == 1) {                                                                    \
            task(0, 1, __VA_ARGS__);                                                               \
            break;                                                                                 \
        }                                                                                          \
        const int team = (context)->backend.threads;                                               \
        _Pragma("omp parallel for num_threads(team)") for (int nth = 0; nth < share_count;         \
                                                           nth++) {                                \
            task(nth, share_count, __VA_ARGS__);                                                   \
        }                                                                                          \
    } while (0)

static inline Range share_of(int64_t count, int share, int shares) {
    return (Range){count * share / shares, count * (share + 1) / shares};
}

/* The bytes of the rank's values. */
int64_t sparse_value_bytes(const weft_sparse *matrix);

/* Before products are added to C: scales it, or for a beta of 0 makes its blocks unset. With
 * `has_unset`, some are so already, and stay so. */
void sparse_start_sum(weft_sparse *c, weft_scalar beta, bool has_unset);

/* Filters the blocks among some places of a row that a thread has allocated, in their order, since
 * its cursor was `before`. Their sums must be complete. The others move up, so that the memory is
 * used again while it is in cache. */
void sparse_filter_new(weft_sparse *c, int thread, const ArenaCursor *before, int row, Range places,
                       double eps);

/* After them: zeroes the blocks that are still unset, and filters. */
void sparse_end_sum(weft_sparse *c, double eps);
