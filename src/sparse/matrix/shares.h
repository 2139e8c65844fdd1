/* Sharing a pass over blocks among a rank's threads. */
#pragma once

#include "context/context.h"

/* How many threads it pays to wake for a pass over so many blocks, which hold so many bytes. */
static inline int threads_for_blocks(const weft_context *context, int64_t blocks, int64_t bytes) {
    enum { BYTES_FOR_A_BLOCK = 64, LEAST_BYTES = 128 << 10 };
    return (int)smaller(context->backend.threads,
                        (blocks * BYTES_FOR_A_BLOCK + bytes) / LEAST_BYTES + 1);
}

/* OpenMP ends the threads that a smaller team leaves out, so a team is one thread or all. */
static inline int team_for(const weft_context *context, int64_t shares) {
    return shares > 1 ? context->backend.threads : 1;
}

typedef void ShareTask(const void *user, int share, int shares);

/* Each share goes to one thread. Even a team of one costs OpenMP a system call, which a small
 * multiply would notice. */
static inline void each_share(const weft_context *context, int shares, ShareTask *task,
                              const void *user) {
    if (shares == 1) {
        task(user, 0, 1);
        return;
    }
#pragma omp parallel for num_threads(context->backend.threads)
    for (int share = 0; share < shares; share++) {
        task(user, share, shares);
    }
}

static inline Range share_of(int64_t count, int share, int shares) {
    return (Range){count * share / shares, count * (share + 1) / shares};
}
