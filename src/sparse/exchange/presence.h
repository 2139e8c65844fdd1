/* An outline of a matrix's pattern: for each of its block rows, the grid columns in which the row
 * has a block, or likewise for its columns. With it a sender knows who can use its blocks. */
#pragma once

#include "base/index_set.h"

/* Every rank has the whole table, so on a larger grid neighbours share a bit. */
enum { MOST_PRESENCE_BITS = 32 };

typedef struct {
    int width;      /* bits for an index */
    int coarseness; /* 2 to this power of parts share one */
    uint64_t *bits; /* by the index's number among the live ones; NULL stands for all set */
} Presence;

/* Without bits. */
static inline Presence presence_for(int parts) {
    Presence presence = {.width = parts};
    while (presence.width > MOST_PRESENCE_BITS) {
        presence.width = ((parts - 1) >> ++presence.coarseness) + 1;
    }
    return presence;
}

static inline uint64_t presence_bit(const Presence *presence, int number, int part) {
    return (uint64_t)number * (uint64_t)presence->width + (uint64_t)(part >> presence->coarseness);
}

/* Whether an index has a block in any of `count` parts from `first` on. */
static inline bool presence_has_any(const Presence *presence, int number, int first, int count) {
    const uint64_t last = presence_bit(presence, number, first + count - 1);
    for (uint64_t bit = presence_bit(presence, number, first); bit <= last; bit++) {
        if (!presence->bits || bits_test(presence->bits, bit)) {
            return true;
        }
    }
    return false;
}
