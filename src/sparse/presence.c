#include "sparse/presence.h"

#include "base/integers.h"
#include "sparse/walk.h"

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
} Piece;

static void mark_own_blocks(Piece *piece, int64_t parts, const weft_sparse *matrix, int dimension,
                            const int *owners) {
    const int *sizes = matrix->blockings[!dimension].sizes;
    const Range bits = piece->bits;
    Range rectangle[2];
    rectangle[dimension] = piece->indices;
    rectangle[!dimension] = (Range){0, matrix->blockings[!dimension].count};
    for (Walk walk = walk_start(matrix, rectangle); walk_next_row(&walk);) {
        for (; walk.block < walk.end; walk.block++) {
            const int index = dimension == ROWS ? walk.global_row : walk.block->column;
            const int other = dimension == ROWS ? walk.block->column : walk.global_row;
            const int64_t bit = index * parts + owners[other];
            if (sizes[other] > 0 && bit >= bits.begin && bit < bits.end) {
                set_bit(piece->values, (uint64_t)(bit - bits.begin));
            }
        }
    }
}

/* Returns whether all of them were set. */
static bool keep_own_bits(Presence *presence, const Piece *piece) {
    const Blocking *keeper = presence->keeper;
    const int64_t parts = presence->parts;
    const int end = blocking_own_before(keeper, piece->indices.end);
    bool is_full = true;
    for (int local = blocking_own_before(keeper, piece->indices.begin); local < end; local++) {
        const int64_t first = keeper->own[local] * parts;
        for (int64_t bit = larger(first, piece->bits.begin);
             bit < smaller(first + parts, piece->bits.end); bit++) {
            if (bit_is_set(piece->values, (uint64_t)(bit - piece->bits.begin))) {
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
    Piece piece;
    for (int64_t begin = 0; begin < total; begin = piece.bits.end) {
        piece.bits = (Range){begin, smaller(begin + 8L * PIECE_BYTES, total)};
        piece.indices = (Range){begin / parts, divide_up(piece.bits.end, parts)};
        const int bytes = (int)divide_up(piece.bits.end - begin, 8);
        memset(piece.values, 0, (size_t)bytes);
        mark_own_blocks(&piece, parts, matrix, dimension, owners);
        team_unite(&matrix->grid->context->team, piece.values, bytes);
        is_full &= keep_own_bits(presence, &piece);
    }
    if (is_full) {
        presence_free(presence);
    }
}
