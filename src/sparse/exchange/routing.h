/* Where a rank's blocks of one input go in a step. Counting messages and packing them both ask
 * here.
 */
#pragma once

#include "sparse/exchange/product.h"
#include "sparse/matrix/walk.h"

/* Where a class's blocks go in a shift, for one row of tiles if they are A's, or one column. */
typedef struct {
    int receiver; /* -1 for nobody */
    int first;    /* the first grid column of its tile, or row */
} Destination;

static inline Destination destination_of(const Product *product, int input, int shift, int owner,
                                         int fine_class) {
    const Layers *layers = &product->layers;
    const ClassHolder *holder = &product->classes.holders[fine_class];
    int across = holder->phase - owner - shift;
    while (across < 0) {
        across += layers->shifts;
    }
    if (across >= layers->tiles[!input]) {
        return (Destination){-1, 0};
    }
    int position[2];
    position[input] = owner * layers->tile[input] + holder->place[input];
    position[!input] = across * layers->tile[!input] + holder->place[!input];
    return (Destination){grid_rank_at(product->c->grid, position[ROWS], position[COLUMNS]),
                         across * layers->tile[!input]};
}

/* A block with elements, on its way. */
typedef struct {
    const Block *block;
    int free, summed; /* its indices in op(input) */
    int size[2];      /* as stored */
    int receiver;
} Routed;

typedef void Router(void *user, const Routed *routed);

/* Neighbouring blocks mostly go the same way, so the last destination is kept. */
static inline __attribute__((always_inline)) void route_side(const Product *product, int input,
                                                             const SparseStep *step, int free_side,
                                                             Router *router, void *user) {
    const Input source = product->inputs[input];
    const int *owners = product->blockings[input]->owners;
    const int *class_of = product->classes.class_of;
    const int *widths = source.matrix->blockings[COLUMNS].sizes;
    const int tile = product->layers.tile[!input];
    Range rectangle[2];
    rectangle[free_side] = product_window(product, input, step->windows[input]);
    rectangle[!free_side] = product_window(product, SUMMED, step->windows[SUMMED]);
    int owner = -1;
    int fine_class = -1;
    Destination destination = {-1, 0};
    for (Walk walk = walk_start(source.matrix, rectangle); walk_next_row(&walk);) {
        const int height = source.matrix->blockings[ROWS].sizes[walk.global_row];
        for (; height > 0 && walk.block < walk.end; walk.block++) {
            const int column = walk.block->column;
            const int free = free_side == ROWS ? walk.global_row : column;
            const int summed = free_side == ROWS ? column : walk.global_row;
            if (owners[free] != owner || class_of[summed] != fine_class) {
                owner = owners[free];
                fine_class = class_of[summed];
                destination = destination_of(product, input, step->shift, owner, fine_class);
            }
            if (destination.receiver >= 0 && widths[column] > 0 &&
                input_is_wanted(&source, free, summed, destination.first, tile)) {
                router(
                    user,
                    &(Routed){
                        walk.block, free, summed, {height, widths[column]}, destination.receiver});
            }
        }
    }
}

/* Inlined, so that the router is too, and the loop is compiled for each way of storing an input. */
static inline __attribute__((always_inline)) void route_blocks(const Product *product, int input,
                                                               const SparseStep *step,
                                                               Router *router, void *user) {
    if (free_dimension(product, input) == ROWS) {
        route_side(product, input, step, ROWS, router, user);
    } else {
        route_side(product, input, step, COLUMNS, router, user);
    }
}
