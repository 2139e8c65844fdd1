#include "sparse/exchange/routing.h"

Destinations destinations_of(const Product *product, int input, int shift, int owner,
                             int fine_class) {
    const Layers *layers = &product->layers;
    const Grid *grid = &product->c->grid->map;
    const ClassHolder *holder = &product->classes.holders[fine_class];
    const int behind = (owner + shift) % layers->shifts;
    const int across = holder->phase - behind + (holder->phase < behind) * layers->shifts;
    const int first_part = across * layers->tile[!input];
    const int parts_apart = layers->shifts * layers->tile[!input];
    const int line = owner * layers->tile[input] + holder->place[input];
    const int step = grid_cell_step(grid, !input);
    return (Destinations){owner,
                          fine_class,
                          first_part,
                          parts_apart,
                          line * grid_cell_step(grid, input) +
                              (first_part + holder->place[!input]) * step,
                          parts_apart * step};
}
