#include "sparse/matrix/mirroring.h"

#include "sparse/matrix/view.h"

#include <string.h>

static int64_t scratch_bytes(const weft_sparse *c) {
    const int64_t largest = c->blockings[ROWS].largest;
    return round_up(largest * largest * elements[c->type].bytes + 1, CACHE_LINE);
}

static int most_shares(const weft_sparse *c, int threads) {
    return (int)smaller(threads, divide_up(MIRRORING_BYTES, scratch_bytes(c)));
}

int64_t sparse_mirroring_bytes(const weft_sparse *c, int threads) {
    return sparse_has_mirror(c) ? most_shares(c, threads) * scratch_bytes(c) : 0;
}

static void mirror_share(int share, int shares, SparseView c, bool to_positions, char *scratch) {
    const BlockOp mirror = sparse_mirror(c.matrix);
    const int64_t element_bytes = elements[c.matrix->type].bytes;
    char *copy = scratch + share * scratch_bytes(c.matrix);
    for (BlockWalk walk = walk_share(c, share, shares); walk_next(&walk);) {
        if (!sparse_stores(c.matrix, walk.row, walk.column) && walk.block->mark != BLOCK_UNSET) {
            block_op_apply(c.matrix, mirror, walk.block->values, copy,
                           to_positions ? walk.height : walk.width,
                           to_positions ? walk.width : walk.height);
            memcpy(walk.block->values, copy, (size_t)(walk_elements(&walk) * element_bytes));
        }
    }
}

void sparse_mirror_in_place(weft_sparse *c, bool to_positions, char *scratch) {
    if (sparse_has_mirror(c)) {
        const weft_context *context = c->grid->context;
        const int64_t blocks = weft_sparse_local_blocks(c);
        const int threads = threads_for_blocks(context, blocks, sparse_value_bytes(c));
        const SparseView positions = view_of_positions(c);
        EACH_SHARE(context, most_shares(c, threads), mirror_share, positions, to_positions,
                   scratch);
    }
}
