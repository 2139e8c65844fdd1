/* Where a rank's blocks of one input go in a tick. Counting parcels and packing them both ask here.
 */
#pragma once

#include "sparse/product.h"
#include "sparse/walk.h"

/* Takes a block of a local row, the rank that gets it, and its indices in op(input). */
typedef void Routed(void *user, int receiver, int row, const Block *block, int free, int summed);

/* Inlined, so that `routed` is too. Blocks without elements go nowhere. */
static inline __attribute__((always_inline)) void
route_blocks(const Product *product, int input, const Tick *tick, Routed *routed, void *user) {
    const Input source = product->inputs[input];
    const int free_side = free_dimension(product, input);
    const int *owners = product->blockings[input]->owners;
    const Classes classes = product->classes;
    const Layers layers = product->layers;
    const int turn = tick->turn;
    Range rectangle[2];
    rectangle[free_side] = product_window(product, input, tick->windows[input]);
    rectangle[!free_side] = product_window(product, SUMMED, tick->windows[SUMMED]);
    for (Walk walk = walk_start(source.matrix, rectangle); walk_next_row(&walk);) {
        for (; walk.block < walk.end; walk.block++) {
            const int free = free_side == ROWS ? walk.global_row : walk.block->column;
            const int summed = free_side == ROWS ? walk.block->column : walk.global_row;
            const Seat *seat = &classes.seats[classes.class_of[summed]];
            int across = seat->phase - owners[free] - turn;
            while (across < 0) {
                across += layers.turns;
            }
            if (across < layers.tiles[!input] &&
                sparse_block_elements(source.matrix, walk.row, walk.block->column) > 0 &&
                input_is_wanted(&source, free, summed, across * layers.tile[!input],
                                layers.tile[!input])) {
                int position[2];
                position[input] = owners[free] * layers.tile[input] + seat->place[input];
                position[!input] = across * layers.tile[!input] + seat->place[!input];
                routed(user, grid_rank_at(product->c->grid, position[ROWS], position[COLUMNS]),
                       walk.row, walk.block, free, summed);
            }
        }
    }
}
