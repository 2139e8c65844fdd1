/* The messages of an input that a rank sends and receives. Unlike a dense layout, a pattern is
 * known only to its owner, so ranks tell each other, once for the whole multiply. Only messages
 * that exist are listed. */
#pragma once

#include "comm/loads.h"
#include "sparse/exchange/product.h"

/* A message is a list of labels followed by the blocks' values, each already turned by the op. */
typedef struct {
    int free, summed; /* the block's row or column of C, and its place in the summed dimension */
    float norm;
    int64_t offset; /* of its values, in bytes from the message */
} Label;

/* A round is one shift in a window of each of the input's two dimensions. A load's bytes are those
 * of its values. */
typedef struct {
    LoadList list;
    int *starts; /* of each round in the list, and one more */
} RoundLoads;

/* The most that the rank has in any one step. */
typedef struct {
    int64_t outbox, own;     /* bytes of messages to others, and to itself */
    int64_t inbox, remote;   /* bytes of messages from all others, and from those on other nodes */
    int64_t visits;          /* what reading the rest where they lie takes */
    int64_t blocks, senders; /* of its panel */
} Peaks;

typedef struct {
    int rounds;
    RoundLoads sent, received; /* the rank's messages to itself are in both */
    Peaks peaks;
    int64_t sending_rounds, receiving_rounds; /* with other ranks */
} Counts;

int64_t counts_rounds(const Product *product, int input);

/* Collective. Free it whatever the status. */
weft_status counts_make(Counts *counts, const Product *product, int input);
void counts_free(Counts *counts);

int64_t counts_bytes(const Counts *counts);

typedef struct {
    const Load *begin, *end;
} Loads;

Loads counts_loads(const RoundLoads *list, const Product *product, int input,
                   const SparseStep *step);

/* A rank's own untransposed blocks are used where they lie, so their message is only labels. */
static inline bool stays_in_place(const Product *product, int input, bool is_own) {
    return is_own && product->inputs[input].op == WEFT_OP_N;
}

static inline int64_t label_bytes(const Load *load) {
    return aligned_block_bytes(load->blocks * (int64_t)sizeof(Label));
}

static inline int64_t message_bytes(const Load *load) {
    return label_bytes(load) + load->bytes;
}
