/* The messages that a rank sends and receives. Unlike a dense layout, a pattern is known only to
 * its owner, so ranks tell each other, once for the whole multiply. Only messages that exist are
 * listed.
 */
#pragma once

#include "comm/loads.h"
#include "sparse/exchange/product.h"

/* A message is a list of labels followed by the blocks' values. */
typedef struct {
    int free, summed; /* the block's local row or column of C, and its place in its class */
    float norm;
    int64_t offset; /* of its values, in bytes from the message */
} Label;

/* What a thread's share of an input has for a rank. */
typedef struct {
    int64_t blocks, bytes;
} Tally;

/* A table of them for each thread. */
typedef struct {
    Tally *tallies;
    int64_t stride;
} Tallies;

Tallies tallies_lay_out(Bump *bump, int64_t threads, int ranks);

static inline Tally *tallies_of(const Tallies *tallies, int share) {
    return tallies->tallies + share * tallies->stride;
}

/* Adds the blocks that a step routes. */
void tallies_add(const Tallies *tallies, const Product *product, int input, const SparseStep *step);

/* A round is one shift in a window of each of an input's two dimensions. B's follow A's. A load's
 * bytes are those of its values. */
typedef struct {
    LoadList list;
    int *starts; /* of each round in the list, and one more */
} RoundLoads;

/* The most that the rank has of an input in any one step. */
typedef struct {
    int64_t outbox, own;     /* bytes of messages to others, and to itself */
    int64_t inbox, remote;   /* bytes of messages from all others, and from those on other nodes */
    int64_t visits;          /* what reading the rest where they lie takes */
    int64_t blocks, senders; /* of its panel */
} Peaks;

typedef struct {
    int rounds;
    RoundLoads sent, received; /* the rank's messages to itself are in both */
    Peaks peaks[2];
    uint64_t *filled; /* a bit for the shifts of each pair of windows: whether it has blocks */
} Counts;

int64_t counts_rounds(const Product *product, int input);
int counts_round(const Product *product, int input, const SparseStep *step);

/* Collective, like loads_trade, and false if this rank ran out of memory. Without a product's
 * tables, which `tallies` of NULL stands for, it takes part and gives false. Free the counts either
 * way. */
bool counts_make(Counts *counts, const Product *product, const Tallies *tallies);
void counts_free(Counts *counts);

/* Collective, once. Until then a rank knows only which windows its own blocks fill. */
void counts_share_filled(const Counts *counts, const Product *product);

/* False if an input has no block in a step's windows, as in most steps of a banded pattern. */
bool counts_may_meet(const Counts *counts, const Product *product, const SparseStep *step);

int64_t counts_bytes(const Counts *counts);

typedef struct {
    const Load *begin, *end;
} Loads;

Loads counts_loads(const RoundLoads *list, int round);

static inline int64_t label_bytes(const Load *load) {
    return aligned_block_bytes(load->blocks * (int64_t)sizeof(Label));
}

static inline int64_t message_bytes(const Load *load) {
    return label_bytes(load) + load->bytes;
}
