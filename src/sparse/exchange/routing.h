/* Where a rank's blocks of one input go in a step. Counting messages and packing them both ask
 * here.
 */
#pragma once

#include "sparse/exchange/product.h"
#include "sparse/matrix/walk.h"

/* A block with elements, on its way. */
typedef struct {
    const Block *block;
    int free, summed_number; /* its row or column of C, and its number among the live blocks of k */
    int size[2];             /* as stored */
} Routed;

typedef void Router(void *user, const Routed *routed, int receiver);

/* Who gets a class's blocks in a shift, in one row of tiles if they are A's, or one column. They
 * are evenly spaced, so these are cells of C's grid: see Grid. */
typedef struct {
    int owner, fine_class;
    int first_part, parts_apart; /* the first grid column of a tile, or row */
    int first_cell, cells_apart;
} Destinations;

Destinations destinations_of(const Product *product, int input, int shift, int owner,
                             int fine_class);

/* Neighbouring blocks mostly go the same way, so the last destinations are kept. */
static inline __attribute__((always_inline)) void route_side(const Product *product, int input,
                                                             int shift, Walk walk, int free_side,
                                                             Router *router, void *user) {
    const Input *source = &product->inputs[input];
    const Grid *grid = &product->c->grid->map;
    const int *ranks = grid->ranks;
    const int parts = grid->shape[!input];
    const int *owners = product->blockings[input]->owners;
    const int *class_of = product->classes.class_of;
    const int *widths = source->matrix->blockings[COLUMNS].sizes;
    const IndexSet live = product->live[SUMMED];
    const bool is_always_wanted = !source->partners.bits && !source->targets.bits;
    Destinations to = {.owner = -1};
    while (walk_next_row(&walk)) {
        const int height = source->matrix->blockings[ROWS].sizes[walk.global_row];
        for (const Block *block = walk.block; height > 0 && block < walk.end; block++) {
            const int free = free_side == ROWS ? walk.global_row : block->column;
            const int summed = free_side == ROWS ? block->column : walk.global_row;
            if (widths[block->column] == 0 || !index_set_has(&live, summed)) {
                continue;
            }
            const int number = index_set_number(&live, summed);
            if (owners[free] != to.owner || class_of[number] != to.fine_class) {
                to = destinations_of(product, input, shift, owners[free], class_of[number]);
            }
            const Routed routed = {block, free, number, {height, widths[block->column]}};
            for (int part = to.first_part, cell = to.first_cell; part < parts;
                 part += to.parts_apart, cell += to.cells_apart) {
                if (is_always_wanted || input_is_wanted(product, input, free, number, part,
                                                        product->layers.tile[!input])) {
                    router(user, &routed, ranks ? ranks[cell] : cell);
                }
            }
        }
    }
}

/* Routes one of the input's threads' shares of the step's blocks. It is inlined, so that the router
 * is too, and the loop is compiled for each way of storing an input. */
static inline __attribute__((always_inline)) void route_blocks(const Product *product, int input,
                                                               const SparseStep *step, int share,
                                                               Router *router, void *user) {
    const Input *source = &product->inputs[input];
    const int free_side = free_dimension(product, input);
    Range rectangle[2];
    rectangle[free_side] = product_window(product, input, step->windows[input]);
    rectangle[!free_side] = product_window(product, SUMMED, step->windows[SUMMED]);
    const Walk walk = walk_share(walk_start(source->matrix, rectangle), share, source->threads);
    if (free_side == ROWS) {
        route_side(product, input, step->shift, walk, ROWS, router, user);
    } else {
        route_side(product, input, step->shift, walk, COLUMNS, router, user);
    }
}
