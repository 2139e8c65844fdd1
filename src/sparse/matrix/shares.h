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

/* A loop's head. Each share goes to one thread. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SHARES_PRAGMA(text) _Pragma(#text)
#define EACH_SHARE(context, share, shares)                                                         \
    SHARES_PRAGMA(omp parallel for num_threads(team_for(context, shares)))                         \
    for (int share = 0; share < (shares); share++)
// NOLINTEND(bugprone-macro-parentheses)

static inline Range share_of(int64_t count, int share, int shares) {
    return (Range){count * share / shares, count * (share + 1) / shares};
}
