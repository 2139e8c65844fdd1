/* Cutting a block of C into tiles that fit the registers. */
#pragma once

#include "base/integers.h"

/* A figure is the time of a block-sparse multiply with another value, over the time as it stands,
 * on an AMD Zen 5. */
enum {
    /* The blocks of the products that a tile takes at once. The coming ones need as much again.
     * With whole groups: 1.08 on blocks of 13. With a least chunk of 1: 1.07 on blocks of 23. */
    CHUNK_BYTES = 4 << 10,
    LEAST_CHUNK = 2,
    /* Blocks are requested at most so many products early, but for tiny ones. */
    MOST_AHEAD = 16,
    /* Up to this size, a loop's set-up would outweigh its arithmetic. Without the kernels for tiny
     * blocks: 1.7 on very sparse blocks of 6. They request C so many groups early, and B so many
     * bytes. With half as many: 1.04 on filtered blocks of 6. With 16 KiB: 1.03 on blocks of 8. */
    LARGEST_TINY = 8,
    TINY_GROUPS_AHEAD = 8,
    TINY_BYTES_AHEAD = 10 << 10,
    /* So much of a block of C is requested so many groups early. Without: 1.05 on tall blocks. With
     * 1 KiB: the same, and 1.04 on blocks of 23. */
    GROUPS_AHEAD = 2,
    MOST_REQUESTED_BYTES = 8 << 10,
    KEPT_TILINGS = 17,
};

/* Tiles of one shape, side by side. */
typedef struct {
    int number;           /* of the first, among the block's */
    int top, left;        /* in vectors, and in columns */
    int down, across;     /* how many tiles */
    int vectors, columns; /* of each */
} TileGrid;

/* Blocks lie anywhere, so no hardware can guess the coming ones. Each tile asks for its share of
 * one of them, a little in every step of k, so that the requests never crowd. */
typedef struct {
    int tiles_for_b; /* the first so many; the others are for A */
    int steps[2];    /* in bytes of A and of B */
} Requests;

enum { NO_REQUEST = 0, SHARED_REQUEST = -1 };

/* Tiles come in at most two heights and two widths. */
typedef struct {
    int m, n;
    int count, tiles;
    TileGrid grids[4];
    Requests requests;
} BlockTiling;

/* `length` as `count` pieces that are as equal as they can be: a narrow tile has too few sums to
 * keep the units busy. The first `longer` of them have one more than `size`. */
typedef struct {
    int count, size, longer;
} Pieces;

static inline Pieces pieces_of(int length, int most) {
    const int count = (length + most - 1) / most;
    return (Pieces){count, length / count, length % count};
}

/* Adds tiles that cover `down` times `vectors` from `top` on, and all columns. */
static inline void tiling_add(BlockTiling *tiling, int top, int down, int vectors,
                              int most_columns) {
    const Pieces columns = pieces_of(tiling->n, most_columns);
    if (down > 0 && columns.longer > 0) {
        tiling->grids[tiling->count++] =
            (TileGrid){tiling->tiles, top, 0, down, columns.longer, vectors, columns.size + 1};
    }
    if (down > 0) {
        tiling->grids[tiling->count++] = (TileGrid){tiling->tiles + down * columns.longer,
                                                    top,
                                                    columns.longer * (columns.size + 1),
                                                    down,
                                                    columns.count - columns.longer,
                                                    vectors,
                                                    columns.size};
    }
    tiling->tiles += down * columns.count;
}

/* A single tile is for B, since a row's blocks of A are used again and again. */
static inline void tiling_share_requests(BlockTiling *tiling, int64_t element_bytes) {
    const int64_t for_b =
        larger(smaller(divide_up((int64_t)tiling->tiles * tiling->n, tiling->m + tiling->n),
                       tiling->tiles - 1),
               1);
    const int64_t for_a = larger(tiling->tiles - for_b, 1);
    tiling->requests = (Requests){(int)for_b,
                                  {(int)divide_up(tiling->m * element_bytes, for_a),
                                   (int)divide_up(tiling->n * element_bytes, for_b)}};
}
