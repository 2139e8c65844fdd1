/* The numbers behind the planners' choices. Times describe one core of a current server; only their
 * ratios matter, and a choice stays sound when they are off by a factor of two. Threads and cache
 * sizes come from the Machine. */
#pragma once

#include "base/integers.h"

/* At 40 GFLOP/s in float64, and twice that in float32. */
#define SECONDS_PER_FLOP_BYTE (1 / 40e9 / 8)
/* Weft's copies, and the packing that BLAS does of A and B in every call. */
#define SECONDS_PER_COPIED_BYTE (1 / 8e9)
/* A node's ranks share its memory. */
#define SECONDS_PER_NODE_COPIED_BYTE (1 / 250e9)
/* BLAS passes over C once for every BLAS_DEPTH terms, mostly hidden behind arithmetic. */
#define SECONDS_PER_UPDATED_BYTE (1 / 16e9)
/* A GPU's passes are so much cheaper than uploading A or B again that C stays whole if it can. */
#define SECONDS_PER_DEVICE_UPDATED_BYTE (1 / 500e9)
/* Between nodes. A slow network has 100 Gbit/s for so many cores, and a fast one takes this share
 * of its time. A rank cannot know which it has. */
#define SECONDS_PER_LINK_BYTE (1 / 12.5e9)
#define CORES_PER_LINK 128.0
#define FAST_NETWORK_SHARE 0.125
/* Even a hidden transfer costs this share of its time: in MPI, in memory and to other programs. */
#define HIDDEN_SHARE 0.25
/* Workspace pushes other data out of cache, and its first round has nothing to hide behind. */
#define SECONDS_PER_WORKSPACE_BYTE (1 / 16e9)
#define SECONDS_PER_MESSAGE 1e-6
#define SECONDS_PER_STEP 2e-6
/* The small products along a triangle's diagonal, for each row and column of it. */
#define SECONDS_PER_DIAGONAL_INDEX 0.12e-6
/* Weighing the other plans takes longer than the best of them could save on a call this short. */
#define SECONDS_NOT_WORTH_PLANNING 12e-6
/* The same in a sequence or for a triangle, where planning takes longer and shapes seldom recur. */
#define SECONDS_NOT_WORTH_COSTLY_PLANNING 400e-6
/* Likewise, what a call must last for each arrangement of the ranks that gets a lower bound, and
 * what one must promise to save to be cut into tiles. */
#define SECONDS_WORTH_A_SPLIT 8e-6
#define SECONDS_WORTH_TILING 50e-6
/* And what it must last for its tiles to be revised. */
#define SECONDS_WORTH_REVISING 20e-3

/* A dimension follows its owners' blocks only if no rank then gets more than this times its share.
 */
#define TOLERATED_IMBALANCE 1.04

enum {
    /* A multiply is small if no matrix is larger than this. */
    SMALL_BYTES = 96 << 10,
    /* How many arrangements of the ranks are cut into tiles and weighed in full. */
    SHORTLIST_LENGTH = 64,
    /* OpenBLAS works through k in pieces of about this many terms. Narrower panels cost extra
     * passes over C, and wider ones gain nothing. */
    BLAS_DEPTH = 256,
    /* Halving a cuboid of this many elements that a diagonal crosses saves less arithmetic than it
     * makes BLAS pack again. */
    CROSSED_AREA = 40 * 40,
    /* With at most so many flops for each element, the calls cost more than the arithmetic. Larger
     * cuboids then save 10 to 30% up to order 600. */
    SHALLOW_FLOPS = 32,
    SHALLOW_CROSSED_AREA = 96 * 96,
    /* A matrix up to this order is one panel, unless a network makes it follow its blocks. */
    ONE_PANEL_ORDER = 96,
    /* A larger one has about so many groups of panels. Their depth is a multiple of the second, at
     * which BLAS loses 3%. Across a network it is at most the third, since nothing hides the update
     * of the next group. */
    LEAST_GROUPS = 12,
    LEAST_GROUP_WIDTH = 64,
    FAR_GROUP_WIDTH = 128,
    /* Panels are the caller's blocks from this order on, or across a network if a block has so many
     * bytes. Else they have several owners. */
    LEAST_FOLLOWED_BLOCK = 16,
    FAR_FOLLOWED_BYTES = 4 << 10,
    SHARED_PANEL_WIDTH = 64,
    /* A solve's last panels go singly to up to so many rows of the grid. With 48 blocks on 8 rows,
     * that saves 4% of its traffic. */
    MOST_SINGLE_USERS = 7,
    /* From so many right-hand sides on, half of them may follow the others. */
    STAGGERED_SIDES = 64,
    /* A deferred product is cut into pieces with at least so many of a rank's columns. */
    LEAST_PIECE_WIDTH = 192,
    /* Waiting for a transfer takes as long as if it had so many more bytes. */
    LATENCY_BYTES = 64 << 10,
    /* So many transfers of a list may be under way, and short ones take turns in so much memory. */
    OPEN_TRANSFERS = 4,
    LEAST_RING_BYTES = 256 << 10,
    /* A symmetric input of order n stays where it lies on a P x Q grid, and is not mirrored, if it
     * meets at most n / (THIN_SYMM_RATIO (P + Q)) vectors. At order 2000 on two ranks, that
     * saves 70% for 2 vectors, 10% for 128 and nothing for 256. Across a network the ratio is 1. */
    LEAST_THIN_ORDER = 64,
    THIN_SYMM_RATIO = 3,
    /* A triangle is distributed evenly enough if each rank gets so many of its blocks. */
    TRIANGLE_BLOCKS = 16,
    /* The 3M method splits pieces of at most this side and depth. Below the least side, the
     * splitting costs more than the fourth product. */
    SPLIT_SIDE = 1536,
    SPLIT_DEPTH = 512,
    LEAST_SPLIT_SIDE = 128,
    /* A GPU's arithmetic hides its passes over C only from about this depth on. */
    DEVICE_DEPTH = 2048,
    /* A GPU's multiprocessor does the float64 arithmetic of so many cores. */
    CORES_PER_DEVICE_UNIT = 7,
    /* Tiles are multiples of this, which fills vectors and BLAS's register tiles. No memory limit
     * makes them smaller. */
    TILE_MULTIPLE = 16,
    /* Starting a run in a copy costs about as much as moving this many bytes. */
    RUN_OVERHEAD_BYTES = 24,
    /* Memory serves runs up to this long badly, if they have gaps between them. So it does up to
     * the second length, if they lie multiples of the period apart, and so in the same few cache
     * sets. */
    SHORT_RUN_BYTES = 128,
    MERGED_RUN_BYTES = 512,
    CACHE_PERIOD_BYTES = 4096,
    /* To keep a link busy in both directions, a copy cuts columns that are longer than this. */
    LEAST_COLUMN_BYTES = 2048,
    /* Merged messages all stay in cache together, beside the rank's own. */
    MERGED_MESSAGE_BYTES = 256 << 10,
    /* MPI sends this much at once. A longer message waits for its receiver to answer. */
    EAGER_BYTES = 4000,
    /* Up to this size, MPI's own copy to a neighbour is quicker than an offset and a receipt: by
     * 7% in a transpose of order 8. */
    COPIED_BYTES = 1024,
    /* To let MPI work, arithmetic is cut into a slice for every so many bytes in flight, and some
     * more for the handshakes of long messages, which are all that InfiniBand needs. Open MPI's TCP
     * keeps a link full if it is called for each MiB. A slice has at least so many flops for each
     * thread, since BLAS packs its operands anew. */
    BYTES_PER_SLICE = 1 << 20,
    HANDSHAKE_SLICES = 4,
    LEAST_SLICE_FLOPS = 1 << 26,
    /* OpenBLAS loses 0.1% at this depth, but 2% if 2048 x 1024 x 256 is halved along n. */
    LEAST_SLICE_DEPTH = 128,
};

/* About half of a tile, in a size that suits BLAS. The smallest tile stays as it is. */
static inline int64_t tile_halved(int64_t tile) {
    const int64_t half = divide_up(tile, 2);
    return smaller(round_up(half, half > 2L * BLAS_DEPTH ? BLAS_DEPTH : TILE_MULTIPLE), tile);
}
