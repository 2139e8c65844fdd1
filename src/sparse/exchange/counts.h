/* The messages that a rank sends and receives. Unlike a dense layout, a pattern is known only to
 * its owner, so ranks tell each other, once for the whole multiply. Only messages that exist are
 * listed. */
#pragma once

#include "comm/loads.h"
#include "sparse/plan/schedule.h"

/* What a thread's share of an input has for a rank. */
typedef struct {
    int64_t blocks, bytes;
    int64_t changed_bytes; /* of those that packing changes, so that the rank itself needs a copy */
} BlockCount;

/* Messages by round, B's after A's. A load's bytes are those of its values. */
typedef struct {
    LoadList list;
    int *starts; /* of each round in the list, and one more */
} RoundLoads;

/* The most that the rank has of an input in any one step. */
typedef struct {
    int64_t sent, own;        /* bytes of messages to others, and to itself */
    int64_t received, remote; /* bytes of messages from all others, and from those on other nodes */
    int64_t visits;           /* what reading the rest where they lie takes */
    int64_t blocks, senders;  /* of its panel */
} Peaks;

typedef struct {
    const SparseSchedule *schedule;
    int rounds;
    RoundLoads sent, received; /* the rank's messages to itself are in both */
    Peaks peaks[2];
    uint64_t *filled; /* a bit for the shifts of each pair of windows: whether it has blocks */
    BlockCount
        *by_thread; /* scratch: a table by rank for each thread. The other tables follow it. */
} MessageCounts;

/* Collective, like loads_trade, and false if this rank ran out of memory. Without a schedule that
 * `is_open`, it takes part and gives false. Free the counts either way. */
bool counts_make(MessageCounts *counts, const SparseSchedule *schedule, bool is_open);
void counts_free(MessageCounts *counts);

/* The memory that they take: for the threads' tables, and for all that follows the rounds. */
int64_t counts_table_bytes(const Census *census);
int64_t counts_bytes(const MessageCounts *counts);

/* Collective, once. Until then a rank knows only which windows its own blocks fill. */
void counts_share_filled(const MessageCounts *counts);

/* False if an input has no block in a step's windows, as in most steps of a banded pattern. */
bool counts_may_meet(const MessageCounts *counts, const SparseStep *step);

int counts_round(const MessageCounts *counts, int input, const SparseStep *step);

typedef struct {
    const Load *begin, *end;
} Loads;

Loads counts_loads(const RoundLoads *list, int round);

/* Counts the blocks that a step routes into the threads' tables. */
void counts_by_thread(const MessageCounts *counts, int input, const SparseStep *step);
BlockCount *counts_of_thread(const MessageCounts *counts, int thread);

static inline int64_t header_bytes(int64_t blocks) {
    return aligned_block_bytes(blocks * (int64_t)sizeof(BlockHeader));
}

static inline int64_t message_bytes(const Load *load) {
    return header_bytes(load->blocks) + load->bytes;
}
