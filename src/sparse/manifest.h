/* The parcels of an input that a rank sends and receives. Unlike a dense layout, a pattern is known
 * only to its owner, so ranks tell each other, once for the whole multiply. Only parcels that exist
 * are listed. */
#pragma once

#include "sparse/product.h"

/* A parcel is a list of labels followed by the blocks' values, each already turned by the op. */
typedef struct {
    int free, summed; /* the block's row or column of C, and its place in the summed dimension */
    float norm;
    int64_t offset; /* of its values, in bytes from the parcel */
} Label;

/* One parcel. A leg is a turn in a window of each of the input's two dimensions. */
typedef struct {
    int leg, peer;
    int64_t blocks, bytes; /* the bytes are the values' */
} Load;

/* By leg, and then from the rank after this one round to this one. */
typedef struct {
    Load *loads;
    int count, capacity;
    int *starts; /* of each leg in `loads`, and one more */
} LoadList;

/* The most that the rank has in any one tick. */
typedef struct {
    int64_t outbox, own;     /* bytes of parcels to others, and to itself */
    int64_t inbox, remote;   /* bytes of parcels from all others, and from those on other nodes */
    int64_t visits;          /* what reading the rest where they lie takes */
    int64_t blocks, senders; /* of its panel */
} Peaks;

typedef struct {
    int legs;
    LoadList sent, received; /* the rank's parcels to itself are in both */
    Peaks peaks;
    int64_t sending_legs, receiving_legs; /* with other ranks */
} Manifest;

int64_t manifest_legs(const Product *product, int input);

/* Collective. Free it whatever the status. */
weft_status manifest_make(Manifest *manifest, const Product *product, int input);
void manifest_free(Manifest *manifest);

/* What it holds, and what making it takes beside that. */
int64_t manifest_bytes(const Manifest *manifest);
int64_t manifest_scratch_bytes(const Team *team);

typedef struct {
    const Load *begin, *end;
} Loads;

Loads manifest_loads(const LoadList *list, const Product *product, int input, const Tick *tick);

/* A rank's own untransposed blocks are used where they lie, so their parcel is only labels. */
static inline bool stays_in_place(const Product *product, int input, bool is_own) {
    return is_own && product->inputs[input].op == WEFT_OP_N;
}

static inline int64_t label_bytes(const Load *load) {
    return aligned_block_bytes(load->blocks * (int64_t)sizeof(Label));
}

static inline int64_t parcel_bytes(const Load *load) {
    return label_bytes(load) + load->bytes;
}
