/* How a multiply's summed dimension is split over layers of ranks.
 *
 * C's grid is cut into tiles of one rank per layer. The ranks of a tile pool their rows and columns
 * of C, each multiplies its layer's share of the summed dimension for all of them, and they add up
 * the results. The tiles form a smaller grid, across which the inputs travel. With one layer a tile
 * is a rank, and there is nothing to add up. */
#pragma once

#include "base/integers.h"
#include "layout/distribution.h"

#include <assert.h>

typedef struct {
    int count;
    int tile[2];  /* a tile's rows and columns of ranks */
    int tiles[2]; /* the grid's rows and columns of tiles */
    int shifts;   /* classes in each layer: a divisor of the tiles' least common multiple */
    int leading;  /* the grid direction in which the classes follow the owners */
} Layers;

/* With the most shifts. The sides of the tile must divide those of the grid. */
static inline Layers layers_make(const int shape[2], int tile_rows, int tile_columns, int leading) {
    const int tiles[2] = {shape[ROWS] / tile_rows, shape[COLUMNS] / tile_columns};
    return (Layers){tile_rows * tile_columns,
                    {tile_rows, tile_columns},
                    {tiles[ROWS], tiles[COLUMNS]},
                    (int)least_common_multiple(tiles[ROWS], tiles[COLUMNS]),
                    leading};
}

/* Who multiplies a class: in every tile the rank at `place`, which in the tile at (I, J) does so in
 * shift (phase - I - J) mod shifts. */
typedef struct {
    int place[2];
    int phase;
} ClassHolder;

/* A class's place is its owner's place in the leading direction, so that blocks stay at home. If
 * the tile's sides have no common divisor, that holds for cyclic owners in the other one too. */
static inline ClassHolder layers_holder(const Layers *layers, int fine_class) {
    const int layer = fine_class % layers->count;
    const int period = (int)least_common_multiple(layers->tile[ROWS], layers->tile[COLUMNS]);
    const int d = layers->leading;
    assert(period > 0);
    ClassHolder holder = {.phase = fine_class / layers->count};
    holder.place[d] = layer % layers->tile[d];
    holder.place[!d] = (layer + layer / period) % layers->tile[!d];
    return holder;
}

/* The layer of the rank at a grid position. */
static inline int layers_find(const Layers *layers, const int position[2]) {
    for (int layer = 0;; layer++) {
        const ClassHolder holder = layers_holder(layers, layer);
        if (holder.place[ROWS] == position[ROWS] % layers->tile[ROWS] &&
            holder.place[COLUMNS] == position[COLUMNS] % layers->tile[COLUMNS]) {
            return layer;
        }
    }
}
