/* How much of an input each rank sends and receives in each tick. Unlike a dense layout, a pattern
 * is known only to its owner, so ranks tell each other, once for the whole multiply. */
#pragma once

#include "sparse/product.h"

/* A parcel is a list of labels followed by the blocks' values, each already turned by the op. */
typedef struct {
    int free, summed; /* the block's row or column of C, and its place in the summed dimension */
    float norm;
    int64_t offset; /* of its values, in bytes from the parcel */
} Label;

typedef struct {
    int64_t blocks, bytes; /* the bytes are the values' */
} Load;

/* The most that the rank has in any one tick. */
typedef struct {
    int64_t outbox, inbox, own; /* bytes of parcels to others, from others, and to itself */
    int64_t blocks;             /* in its panel */
} Peaks;

/* A leg is a class in a window of each of the input's two dimensions. */
typedef struct {
    int64_t legs;
    Load *sent; /* by grid row or column of C, then by leg; a last, empty row is for outsiders */
    Load *received; /* by rank, then by leg */
    Peaks peaks;
} Manifest;

int64_t manifest_bytes(const Product *product, int input);

/* Collective. Free it whatever the status. */
weft_status manifest_make(Manifest *manifest, const Product *product, int input);
void manifest_free(Manifest *manifest);

/* What one rank hands to another in a tick; one of them must be this rank. */
Load manifest_load(const Manifest *manifest, const Product *product, int input, const Tick *tick,
                   int sender, int receiver);

/* A rank's own untransposed blocks are used where they lie, so their parcel is only labels. */
static inline bool stays_in_place(const Product *product, int input, bool is_own) {
    return is_own && product->inputs[input].op == WEFT_OP_N;
}

static inline int64_t label_bytes(Load load) {
    return aligned_block_bytes(load.blocks * (int64_t)sizeof(Label));
}

/* The stored dimension of an input that it shares with C. */
static inline int free_dimension(const Product *product, int input) {
    return product->inputs[input].op == WEFT_OP_N ? input : !input;
}
