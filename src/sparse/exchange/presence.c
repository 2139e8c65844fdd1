#include "sparse/exchange/presence.h"

#include "base/integers.h"
#include "sparse/matrix/walk.h"

#include <stdlib.h>
#include <string.h>

/* The whole table grows with the grid, so ranks unite a piece of this size at a time. */
enum { PIECE_BYTES = 16 << 10 };

bool presence_allocate(Presence *presence, const Blocking *keeper, int parts) {
    *presence = (Presence){keeper, parts, NULL};
    presence->bits = calloc((size_t)presence_bytes(presence) + 1, 1);
    return presence->bits;
}

void presence_free(Presence *presence) {
    free(presence->bits);
    presence->bits = NULL;
}

static void set_bit(unsigned char *bits, uint64_t bit) {
    bits[bit / 8] |= 1U << bit % 8;
}

/* The bits of all indices, numbered index * parts + part, from `bits.begin` to `bits.end`. */
typedef struct {
    Range bits, indices;
    unsigned char values[PIECE_BYTES];
} BitRange;

static void mark_own_blocks(BitRange *range, int64_t parts, const weft_sparse *matrix,
                            int dimension, const int *owners) {
    const int *sizes = matrix->blockings[!dimension].sizes;
    const Range bits = range->bits;
    Range rectangle[2];
    rectangle[dimension] = range->indices;
    rectangle[!dimension] = (Range){0, matrix->blockings[!dimension].count};
    for (Walk walk = walk_start(matrix, rectangle); walk_next_row(&walk);) {
        for (; walk.block < walk.end; walk.block++) {
            const int index = dimension == ROWS ? walk.global_row : walk.block->column;
            const int other = dimension == ROWS ? walk.block->column : walk.global_row;
            const int64_t bit = index * parts + owners[other];
            if (sizes[other] > 0 && bit >= bits.begin && bit < bits.end) {
                set_bit(range->values, (uint64_t)(bit - bits.begin));
            }
        }
    }
}

/* Returns whether all of them were set. */
static bool keep_own_bits(Presence *presence, const BitRange *range) {
    const Blocking *keeper = presence->keeper;
    const int64_t parts = presence->parts;
    const int end = blocking_own_before(keeper, range->indices.end);
    bool is_full = true;
    for (int local = blocking_own_before(keeper, range->indices.begin); local < end; local++) {
        const int64_t first = keeper->own[local] * parts;
        for (int64_t bit = larger(first, range->bits.begin);
             bit < smaller(first + parts, range->bits.end); bit++) {
            if (bit_is_set(range->values, (uint64_t)(bit - range->bits.begin))) {
                set_bit(presence->bits, (uint64_t)(local * parts + bit - first));
            } else {
                is_full = false;
            }
        }
    }
    return is_full;
}

void presence_find(Presence *presence, const weft_sparse *matrix, int dimension,
                   const int *owners) {
    const int64_t parts = presence->parts;
    const int64_t total = presence->keeper->count * parts;
    bool is_full = true;
    BitRange range;
    for (int64_t begin = 0; begin < total; begin = range.bits.end) {
        range.bits = (Range){begin, smaller(begin + 8L * PIECE_BYTES, total)};
        range.indices = (Range){begin / parts, divide_up(range.bits.end, parts)};
        const int bytes = (int)divide_up(range.bits.end - begin, 8);
        memset(range.values, 0, (size_t)bytes);
        mark_own_blocks(&range, parts, matrix, dimension, owners);
        comm_unite(&matrix->grid->context->comm, range.values, bytes);
        is_full &= keep_own_bits(presence, &range);
    }
    if (is_full) {
        presence_free(presence);
    }
}
