/* An outline of a matrix's pattern: for each of its block rows, the grid columns in which the row
 * has a block, or likewise for its columns. With it a sender knows who can use its blocks. */
#pragma once

#include "base/integers.h"
#include "sparse/matrix/storage.h"

typedef struct {
    const Blocking *keeper; /* a rank keeps only the indices that it owns in this */
    int parts;
    unsigned char *bits; /* by local index, then by part; NULL stands for all set */
} Presence;

static inline int64_t presence_bytes(const Presence *presence) {
    return presence->keeper ? divide_up((int64_t)presence->keeper->own_count * presence->parts, 8)
                            : 0;
}

/* False without memory. */
bool presence_allocate(Presence *presence, const Blocking *keeper, int parts);
void presence_free(Presence *presence);

/* Collective. The indices are those of `dimension`, and `owners` gives the parts of the other one.
 */
void presence_find(Presence *presence, const weft_sparse *matrix, int dimension, const int *owners);

static inline bool bit_is_set(const unsigned char *bits, uint64_t bit) {
    return bits[bit / 8] >> bit % 8 & 1;
}

/* Whether an index has a block in any of `count` parts from `first` on. */
static inline bool presence_has_any(const Presence *presence, int index, int first, int count) {
    if (!presence->bits) {
        return true;
    }
    const uint64_t start = (uint64_t)presence->keeper->locals[index] * presence->parts + first;
    for (uint64_t bit = start; bit < start + count; bit++) {
        if (bit_is_set(presence->bits, bit)) {
            return true;
        }
    }
    return false;
}
