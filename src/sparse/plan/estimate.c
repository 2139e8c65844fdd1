#include "sparse/plan/estimate.h"

#include "sparse/exchange/sums.h"

#include <math.h>

/* The lists of a step, for each of a rank's rows, columns and blocks of k. */
#define BYTES_PER_INDEX 24.0

/* Each piece of the summed dimension visits C again. On one node, small pieces let messages pass
 * through the cache, which is worth that only if C is small beside them. Over a network, the next
 * piece travels while this one is multiplied, which is worth more. */
#define LEAST_NODE_PIECE (4 << 20)
#define NODE_PIECE_OVER_C 4.0
#define LEAST_NETWORK_PIECE (128 << 10)
#define NETWORK_PIECE_OVER_C 0.25

/* Times what no cut can shrink. An estimate is not trusted to cut finer than that. */
#define LEAST_ROOM 1.125

/* A rank gets as many blocks as a row of tiles' ranks have, or a column's. */
static double panel_blocks_of(const Product *product, const Survey *survey, int input) {
    return (double)survey->blocks[input] * product->layers.tiles[!input];
}

static double own_message_bytes(const Survey *survey, int input) {
    return (double)survey->bytes[input] + (double)survey->blocks[input] * sizeof(Label);
}

/* One of those ranks is itself, unless the blocks lie the other way round. */
static double travelling_bytes(const Product *product, const Survey *survey, int input) {
    const bool some_stay = product->inputs[input].op == WEFT_OP_N || survey->machine.ranks == 1;
    return own_message_bytes(survey, input) * (product->layers.tiles[!input] - some_stay);
}

/* A rank's, for a window of all rows and columns. */
static double c_cells(const Product *product) {
    return (double)product->live[ROWS].count / product->layers.tiles[ROWS] *
           product->live[COLUMNS].count / product->layers.tiles[COLUMNS];
}

static double c_block_elements(const Product *product) {
    return blocking_mean_size(product->blockings[ROWS]) *
           blocking_mean_size(product->blockings[COLUMNS]);
}

Weights estimate_weights(const Product *product, const Survey *survey) {
    Weights weights;
    for (int d = ROWS; d <= SUMMED; d++) {
        weights.indices[d] = product->live[d].count;
        weights.index_bytes[d] =
            BYTES_PER_INDEX / (d == SUMMED ? product->layers.count : product->layers.tiles[d]);
    }
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        weights.inputs[input] = own_message_bytes(survey, input) * product->layers.tiles[!input];
    }
    /* As if the blocks lay at random. A further visit to a row of C also merges its list again. */
    const double products = panel_blocks_of(product, survey, INPUT_A) *
                            panel_blocks_of(product, survey, INPUT_B) * product->layers.count /
                            product->live[SUMMED].count;
    const double blocks = fmin(products, c_cells(product));
    const double revisited = fmin(products / c_cells(product), 1);
    weights.c = blocks * (revisited * c_block_elements(product) * elements[product->c->type].bytes +
                          2 * sizeof(Block));
    return weights;
}

static int64_t least_pieces(const Product *product, const Survey *survey, const Weights *weights) {
    const double travelling =
        travelling_bytes(product, survey, INPUT_A) + travelling_bytes(product, survey, INPUT_B);
    if (machine_is_one_node(&survey->machine)) {
        return (int64_t)(travelling / fmax(NODE_PIECE_OVER_C * weights->c, LEAST_NODE_PIECE));
    }
    const double pieces = travelling / fmax(NETWORK_PIECE_OVER_C * weights->c, LEAST_NETWORK_PIECE);
    return (int64_t)fmin(pieces, product->layers.shifts);
}

static Demand uncut_demand(const Product *product, const Survey *survey, const Weights *weights) {
    Demand demand = {cuts_make(weights->indices, (int64_t[]){1, 1, 1}), 1,
                     .fixed = (double)(survey->table_bytes + sums_table_bytes(product))};
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        demand.boxes[input] = 2 * travelling_bytes(product, survey, input);
        const double lists = 1 + (product->layers.tiles[!input] > 1);
        demand.panels[input] =
            panel_blocks_of(product, survey, input) * lists * sizeof(Block) +
            (product->inputs[input].is_turned ? own_message_bytes(survey, input)
                                              : (double)survey->blocks[input] * sizeof(Label));
    }
    for (int d = ROWS; d <= SUMMED; d++) {
        demand.lists[d] = weights->index_bytes[d] * (double)weights->indices[d];
    }
    if (product->layers.count > 1) {
        const double cells = c_cells(product);
        demand.sums = sums_bytes(product->c->type, cells, cells * c_block_elements(product));
    }
    return demand;
}

void estimate_cuts(Product *product, const Survey *survey, const Weights *weights, double aim,
                   int64_t fixed) {
    const int *tiles = product->layers.tiles;
    const int most_shifts = (int)least_common_multiple(tiles[ROWS], tiles[COLUMNS]);
    product->layers.shifts = most_shifts;
    product->cuts = cuts_make(weights->indices, (int64_t[]){1, 1, 1});
    if (aim == 0) {
        return;
    }
    Demand demand = uncut_demand(product, survey, weights);
    demand.fixed += (double)fixed;
    const Cuts coarsest = cuts_make(
        weights->indices, (int64_t[]){1, 1, larger(least_pieces(product, survey, weights), 1)});
    const Cuts cuts =
        cuts_choose(&demand, &coarsest, weights, fmax(aim, LEAST_ROOM * demand.fixed));
    /* Shifts cut the summed dimension like windows, and need fewer messages. */
    const int pieces = cuts.windows[SUMMED];
    int shifts = (int)larger(smaller(pieces, most_shifts), 1);
    while (most_shifts % shifts != 0) {
        shifts++;
    }
    product->layers.shifts = shifts;
    product->cuts =
        cuts_make(weights->indices, (int64_t[]){cuts.windows[ROWS], cuts.windows[COLUMNS],
                                                divide_up(pieces, shifts)});
}
