/* The tuning constants of block-sparse operations. None changes more of a result than its rounding.
 *
 * A figure is the time with another value, or without the path, over the time as it stands. They
 * were taken on an AMD Zen 5 with OpenBLAS 0.3.21, on two ranks or two threads. "water", "mixed",
 * "very sparse", "tiny blocks", "long k" and "tall" are the patterns of
 * configs/benchmarks/sparse.json. "DFTB" is the symmetric square of CP2K's density matrix for 864
 * water molecules. The kernels' constants are in backend/cpu/tiling.h. */
#pragma once

/* ---- Storage ---- */
enum {
    /* An arena's chunks double between these sizes. Starting at 4 MiB: 2.6 on a new C of 9 blocks.
     * Large chunks get huge pages, whose gain varied too much between runs to give a figure. */
    SMALLEST_CHUNK = 16 << 10,
    LARGEST_CHUNK = 32 << 20,
    /* A row's new blocks are allocated in pieces of this size. Whole rows leave the ends of chunks
     * untouched, so that repeated multiplies keep reaching cold pages: a sixth more memory. */
    ARENA_PIECE_BYTES = 256 << 10,
    /* An insertion that would move more blocks of a row leaves the row unsorted. Without a bound:
     * 9.8 on 50,000 blocks in random order. With 1: 1.7 on rows of 400. */
    MOST_MOVED_BLOCKS = 256,
    /* A sorted list this many times as long as another is searched, and not merged with it. Always
     * merging: 1.6 on rows of C with 100,000 blocks; about 30 on an arrow with its pattern
     * retained. */
    SEARCH_RATIO = 16,
};

/* ---- Threads ---- */
enum {
    /* A pass wakes a thread for so many bytes. With 1: 5.3 on order 15. With 16 KiB: 1.06 on order
     * 200, and with no threads 1.2. A block counts as a cache line beside its values. */
    BYTES_PER_THREAD = 128 << 10,
    /* Threads that mirror C's blocks in place take a block's room each, until they have this much.
     * Not timed: it keeps huge blocks on many threads within the memory limit. */
    MIRRORING_BYTES = 1 << 20,
};

/* ---- Sums, transposes and conversions ---- */
enum {
    /* A send buffer stays in cache, unless messages would then be shorter than the first of these.
     * Not measured: they take effect from 9 ranks on. */
    USUAL_MESSAGE_BYTES = 64 << 10,
    LARGEST_DELIVERY_BUFFER = 8 << 20,
};

/* ---- Planning a multiply. Costs are in bytes that a rank copies. ---- */

/* The estimate aims at this share of the memory limit, as windows are never quite even. With 1.0 or
 * 0.7: 1.7 and 1.9 on a very sparse multiply in 8 MB. */
#define LIMIT_SHARE 0.9
/* Going through a panel that was kept, beside fetching it again. With 1: 2.6 on the same case. */
#define KEPT_PANEL_COST 0.25
/* Not timed: these two end the search. The estimate aims at no less than this multiple of what no
 * cut can shrink, and each time that the counts show too much, the aim is lowered by this factor.
 */
#define LEAST_AIM_OVER_FIXED 1.125
#define LOWER_AIM 0.75
/* A step's messages and waits. From 1 to 10^6: within 1.05 on a band in 4 MB. */
#define STEP_COST 65536.0

/* Within a node, what travels is cut into pieces along k that pass through the cache. A piece has
 * at least so many bytes, and so many times what a visit to C costs. Without them: 1.03 on 230 x
 * 230 x 69,000. */
#define LEAST_NODE_PIECE (4 << 20)
#define NODE_PIECE_OVER_C 4.0

/* Across nodes, steps travel while others are multiplied. A byte on the network has this price,
 * which is 3.2 Gbit/s for each core, and a step's latency this cost. The work that hides them is
 * estimated from a product's own cost, and one for each byte of its terms. In a single step: 1.5 on
 * water and 1.4 on mixed, on two hosts at 1.6 Gbit/s. Not measured on more hosts. */
#define NETWORK_PRICE 25.0
#define NETWORK_STEP_COST 1e6
#define PRODUCT_COST 200.0
#define TERM_COST (1 / 28.0)
#define MOST_NETWORK_CUTS 64

/* Layers must save this share of the traffic, in which a byte within a node has this price, and the
 * fullest may have so many times its share of the inputs. Without layers: 1.5 on long k. The values
 * are not timed, which takes many nodes; the test sparse_traffic checks the bytes on 12 ranks. */
#define LEAST_LAYER_SAVING 0.1
#define NEIGHBOUR_PRICE 0.25
#define MOST_LAYER_IMBALANCE 1.25

enum {
    /* A rank's blocks of an input that stand for its traffic in that choice. Not timed. */
    LAYER_SAMPLES = 128,
    /* Products of a row that a thread lists at once. A longer row visits its blocks of C again. */
    LARGEST_BATCH = 16384,
    SMALLEST_BATCH = 64,
    /* The most rows and columns of a region, and terms in one of its BLAS calls. With an edge of
     * 512: 1.13 on tiny blocks. With a depth of 128 or 512: within 1.02. */
    LARGEST_REGION = 1280,
    REGION_DEPTH = 288,
    /* Smaller regions are left to stacks. With 8: 1.07 on order 24. */
    SMALLEST_REGION = 32,
    /* Packing requests up to so many bytes of a block, so many blocks early. */
    PREFETCHED_BLOCKS = 16,
    PREFETCHED_OF_BLOCK = 512,
    /* Partial sums are added to so many blocks of a row at once. With 1: 1.3, and with 32: 1.03, on
     * blocks of 2. */
    SUMS_AT_ONCE = 256,
};

/* ---- Tiles of B, for stacks. Without tiles: 2.0 on mixed. ---- */

/* A tile takes so many times a core's share of the last cache, little of which A and C need. From
 * 0.5 to 3: within 1.01 on water. */
#define TILE_OVER_CACHE 1.5
/* Each strip of columns goes through A again, and each slab of k through C. So a block of A must
 * still have so many products in a tile, and one of C in a slab, and one of B at all. Without the
 * first or the second: 1.25 and 1.6 on very sparse. Without the third: 1.14 on a nearly empty A. */
#define LEAST_PRODUCTS_PER_A 6.0
#define LEAST_PRODUCTS_PER_C 8.0
#define LEAST_PRODUCTS_PER_B 2.0
/* Where the filter may drop products, those visits cost so many times as much: one to A tests its
 * row of B, and a second one to C keeps it from being filtered while in cache. With 1, and products
 * counted before the filter: 1.2 on DFTB. */
#define FILTERED_VISIT_COST 4.0

enum {
    /* Tiles that would still be so many times too large are given up. Else 1.02 on very sparse, and
       with SAMPLED_BLOCKS gone too, over 1.03. */
    MOST_TILE_EXCESS = 4,
    /* Blocks of B from this many bytes on get slabs that fit the second cache, if C does too, or if
     * k is so many times m. Without the slabs: 1.13 on long k, and 1.4 on blocks of 5 x 5 x 280.
     * With any ratio: 1.11 on blocks of 60 x 60 x 100. */
    LEAST_LONG_BLOCK = 2048,
    LEAST_K_OVER_M = 7,
    /* So many blocks in so many rows of A show what share of the products is made. Not timed. */
    SAMPLES_PER_SIDE = 16,
};

/* ---- Finding products ---- */
enum {
    /* Up to so many keys are sorted by insertion: else 1.08 on 4 blocks a row. */
    FEW_KEYS = 12,
    /* In a row of B with more blocks, the largest of each 64 norms is tested first. */
    LONG_ROW = 512,
    /* Short rows share a stack of up to so many products. With 512 or 4096: 1.03 on mixed. */
    USUAL_STACK = 2048,
    /* A row that completes so many blocks of C has them filtered at once, which ends its stack.
       Without that: 1.16 on DFTB. */
    LEAST_FILTERED_RUNS = 16,
    /* So many blocks of a row of B are requested, so many blocks of A early; so many bytes
     * of a block of A; and so many blocks of a row of C. Without the first: 1.2 on very sparse.
     * Without the second: 1.2 on DFTB. Without the last: 1.03 on very sparse. */
    PREFETCHED_OF_B = 64,
    ROWS_OF_B_AHEAD = 8,
    PREFETCHED_OF_A = 512,
    PREFETCHED_OF_C = 256,
    /* Threads take rows in so many turns each. With 1: 1.35 on a dense corner. With 1000: 1.09 on
     * very sparse. */
    TURNS_PER_THREAD = 32,
};

/* ---- Regions. Without them: 3.0 on tiny blocks. ---- */
enum {
    /* Blocks of size b must fill b / (b + this) of a region. On blocks of 4, regions take 1.16
     * times as long as stacks at a fill of 0.25, and 0.64 times at 0.49. */
    HALF_SPEED_BLOCK = 8,
    /* The fewest terms of a region. With 1: 1.28 on 4 terms. With 64: 1.45 on 20. */
    LEAST_REGION_DEPTH = 16,
    /* So many blocks show the structure of a panel. With all: 1.015 on very sparse. */
    SAMPLED_BLOCKS = 8192,
    /* In a panel that is only partly dense, regions are this many times narrower than its dense
     * parts. Without them: 2.0 on a dense corner, and 1.5 on a band of 700, but 0.2 to 0.7 on one
     * of 270. */
    DENSE_WIDTH_OVER_EDGE = 3,
    /* There may then be so many strips for each block in a row of B, and 8 more. Without a bound: 8
     * on a narrow band. */
    STRIPS_PER_BLOCK = 4,
    /* Blocks that are copied in one call to the back end. With 1: 1.09 on blocks of 1. */
    COPIES_AT_ONCE = 32,
};

/* ---- Devices, whose other settings are in WEFT_STACKS ---- */

/* Device memory is taken with this slack, since taking more sends C's sums back to the host. Not
 * measured, for lack of a GPU. */
#define DEVICE_SLACK 1.5
