/* Every rank follows a sample of its blocks to the ranks that each shape of tile would send them
 * to, which takes in any owners, grids, nodes and patterns. Partial sums are counted as if all
 * their blocks existed, so layers are never taken on a hope. */
#include "sparse/plan/layer_choice.h"

#include "sparse/exchange/sums.h"
#include "sparse/matrix/blockwise.h"
#include "sparse/matrix/walk.h"

#include <math.h>
#include <string.h>

enum {
    /* Grids of fewer than 50,000 ranks have no more shapes of tile than this. */
    MOST_CANDIDATES = 512,
    /* Enough for a rank's traffic within a few percent. */
    SAMPLES = 128,
};

/* Of a byte that stays on its node, beside one that crosses the network. */
#define NEIGHBOUR_PRICE 0.25
/* Layers also cost time to add up, and the sample may err: they must save this share. */
#define LEAST_SAVING 0.1
/* The fullest layer may have this much more than its share of the inputs. */
#define MOST_IMBALANCE 1.25

typedef struct {
    int count;
    Layers layers[MOST_CANDIDATES]; /* unless a number is forced, the first has one layer */
    double costs[MOST_CANDIDATES];
} Candidates;

static double price(const Product *product, const int position[2]) {
    const int rank = grid_rank_at(product->c->grid, position[ROWS], position[COLUMNS]);
    return rank == product->context->comm.rank            ? 0
           : context_is_neighbour(product->context, rank) ? NEIGHBOUR_PRICE
                                                          : 1;
}

/* The most that one layer's partial sums can hold, on all of its ranks. */
static double all_sums_bytes(const Product *product) {
    const Blocking *rows = product->blockings[ROWS];
    const Blocking *columns = product->blockings[COLUMNS];
    return sums_bytes(product->c->type, (double)rows->count * columns->count,
                      (double)blocking_extent(rows) * (double)blocking_extent(columns));
}

/* False if the sums do not fit, or would cost more than sending every block to everyone. */
static bool may_pay(const Product *product, const Layers *layers, int64_t room,
                    const int64_t input_bytes[2]) {
    const int *shape = product->c->grid->map.shape;
    const double sums = all_sums_bytes(product);
    const double inputs =
        (double)input_bytes[INPUT_A] * shape[COLUMNS] + (double)input_bytes[INPUT_B] * shape[ROWS];
    const Machine machine = context_machine(product->context, 0);
    const double least_price =
        machine_is_one_node(&machine) || machine.node_ranks == 1 ? 1 : NEIGHBOUR_PRICE;
    return sums / layers->tiles[ROWS] / layers->tiles[COLUMNS] <= (double)room &&
           (product->retains_sparsity || sums * layers->count * least_price < inputs);
}

static void list_candidates(Candidates *candidates, const Product *product, int forced,
                            int64_t room, const int64_t input_bytes[2]) {
    const int *shape = product->c->grid->map.shape;
    candidates->count = 0;
    for (int rows = 1; rows <= shape[ROWS]; rows++) {
        for (int columns = 1; shape[ROWS] % rows == 0 && columns <= shape[COLUMNS]; columns++) {
            if (shape[COLUMNS] % columns != 0 || candidates->count == MOST_CANDIDATES) {
                continue;
            }
            const Layers layers = layers_make(shape, rows, columns, product->layers.leading);
            if (forced > 0 ? layers.count == forced
                           : layers.count == 1 || may_pay(product, &layers, room, input_bytes)) {
                candidates->layers[candidates->count] = layers;
                candidates->costs[candidates->count++] = 0;
            }
        }
    }
}

/* The prices of all ranks that would get a block. */
static double block_price(const Product *product, const Layers *layers, int input, int free,
                          int summed) {
    const ClassHolder holder =
        layers_holder(layers, classes_deal(product->dealer, product->dealer_parts, summed,
                                           layers->count * layers->shifts));
    const int owner = product->blockings[input]->owners[free];
    const int width = layers->tile[!input];
    int position[2];
    position[input] = owner - owner % layers->tile[input] + holder.place[input];
    const int number = index_set_number(&product->live[SUMMED], summed);
    double sum = 0;
    for (int first = 0; first < layers->tiles[!input] * width; first += width) {
        position[!input] = first + holder.place[!input];
        if (input_is_wanted(product, input, free, number, first, width)) {
            sum += price(product, position);
        }
    }
    return sum;
}

/* One block stands for each stretch of the rank's blocks. It is drawn by a hash, since a fixed
 * stride could fall into step with the pattern. */
static void add_input_costs(Candidates *candidates, const Product *product, int input) {
    const weft_sparse *matrix = product->inputs[input].matrix;
    const int free = free_dimension(product, input);
    const int64_t blocks = weft_sparse_local_blocks(matrix);
    const int64_t stretch = divide_up(blocks, SAMPLES);
    int row = 0;
    int64_t before_row = 0;
    for (int64_t begin = 0; begin < blocks; begin += stretch) {
        const int64_t length = smaller(stretch, blocks - begin);
        const uint64_t hash = hash_add(hash_add(0, begin), product->context->comm.rank);
        const int64_t drawn = begin + (int64_t)(hash % (uint64_t)length);
        while (drawn >= before_row + matrix->rows[row].count) {
            before_row += matrix->rows[row].count;
            row = sparse_next_row(matrix, row + 1, sparse_row_count(matrix));
        }
        const int index[2] = {matrix->blockings[ROWS].own[row],
                              matrix->rows[row].blocks[drawn - before_row].column};
        const int64_t bytes = sparse_block_bytes(matrix, row, index[COLUMNS]);
        const bool travels = bytes > 0 && index_set_has(&product->live[SUMMED], index[!free]);
        for (int i = 0; travels && i < candidates->count; i++) {
            candidates->costs[i] +=
                (double)length * (double)(bytes + (int64_t)sizeof(Label)) *
                block_price(product, &candidates->layers[i], input, index[free], index[!free]);
        }
    }
}

/* The most that this rank's part of C can hold. */
static double own_sums_bytes(const Product *product) {
    const weft_sparse *c = product->c;
    const Blocking *rows = &c->blockings[ROWS];
    const Blocking *columns = &c->blockings[COLUMNS];
    if (product->retains_sparsity) {
        return sums_bytes(c->type, 2 * (double)weft_sparse_local_blocks(c),
                          (double)sparse_value_bytes(c) / elements[c->type].bytes);
    }
    return sums_bytes(c->type, (double)rows->own_count * columns->own_count,
                      (double)blocking_own_extent(rows, 0, rows->own_count) *
                          (double)blocking_own_extent(columns, 0, columns->own_count));
}

/* The rank's own sums are copied like a neighbour's. */
static void add_sums_costs(Candidates *candidates, const Product *product) {
    const int *own = product->c->grid->position;
    const double bytes = own_sums_bytes(product);
    for (int i = 0; own[ROWS] >= 0 && i < candidates->count; i++) {
        const Layers *layers = &candidates->layers[i];
        const int *tile = layers->tile;
        for (int place = 0; layers->count > 1 && place < layers->count; place++) {
            const int position[2] = {own[ROWS] - own[ROWS] % tile[ROWS] + place / tile[COLUMNS],
                                     own[COLUMNS] - own[COLUMNS] % tile[COLUMNS] +
                                         place % tile[COLUMNS]};
            candidates->costs[i] += bytes * fmax(price(product, position), NEIGHBOUR_PRICE);
        }
    }
}

static void weigh_layers(const Product *product, int count, int64_t *bytes) {
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const weft_sparse *matrix = product->inputs[input].matrix;
        const bool free_is_row = free_dimension(product, input) == ROWS;
        for (Walk walk = walk_all(matrix); walk_next_row(&walk);) {
            for (; walk.block < walk.end; walk.block++) {
                const int summed = free_is_row ? walk.block->column : walk.global_row;
                bytes[classes_deal(product->dealer, product->dealer_parts, summed, count)] +=
                    sparse_block_bytes(matrix, walk.row, walk.block->column);
            }
        }
    }
}

/* Collective. Saving traffic is of no use if some layers are left with most of the work. `bytes`
 * has room for each layer's. */
static bool is_balanced(const Product *product, int count, int64_t *bytes) {
    memset(bytes, 0, sizeof *bytes * (size_t)count);
    weigh_layers(product, count, bytes);
    comm_sum(&product->context->comm, bytes, count);
    int64_t most = 0;
    int64_t total = 0;
    for (int layer = 0; layer < count; layer++) {
        most = larger(most, bytes[layer]);
        total += bytes[layer];
    }
    return (double)most * count <= MOST_IMBALANCE * (double)total;
}

/* Collective. In integers, so that all ranks are sure to have the same sums. */
static void find_costs(Candidates *candidates, const Product *product) {
    const Communicator *comm = &product->context->comm;
    add_input_costs(candidates, product, INPUT_A);
    add_input_costs(candidates, product, INPUT_B);
    add_sums_costs(candidates, product);
    int64_t costs[MOST_CANDIDATES];
    for (int i = 0; i < candidates->count; i++) {
        costs[i] = (int64_t)fmin(candidates->costs[i], (double)SATURATED / comm->ranks);
    }
    comm_sum(comm, costs, candidates->count);
    for (int i = 0; i < candidates->count; i++) {
        const bool has_layers = candidates->layers[i].count > 1;
        candidates->costs[i] = (double)costs[i] * (has_layers ? 1 : 1 - LEAST_SAVING);
    }
}

static int cheapest(const Candidates *candidates) {
    int best = 0;
    for (int i = 1; i < candidates->count; i++) {
        best = candidates->costs[i] < candidates->costs[best] ? i : best;
    }
    return best;
}

/* The classes follow the owners of whichever input deals the summed dimension to more ranks. */
static void choose_dealer(Product *product) {
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const weft_sparse *matrix = product->inputs[input].matrix;
        const int summed = !free_dimension(product, input);
        if (matrix->grid->map.shape[summed] > product->dealer_parts) {
            product->dealer = &matrix->blockings[summed];
            product->dealer_parts = matrix->grid->map.shape[summed];
            product->layers.leading = summed;
        }
    }
}

void layers_choose(Product *product, const Survey *survey, const Tables *tables, int64_t room) {
    const int forced = product->context->layers;
    int64_t input_bytes[2]; /* on all ranks together, or more */
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        input_bytes[input] = saturating_product(survey->bytes[input] +
                                                    survey->blocks[input] * (int64_t)sizeof(Label),
                                                survey->machine.ranks);
    }
    choose_dealer(product);
    Candidates candidates;
    list_candidates(&candidates, product, forced, room, input_bytes);
    if (candidates.count > 1) {
        find_costs(&candidates, product);
    }
    for (;;) {
        product->layers = candidates.layers[cheapest(&candidates)];
        const int count = product->layers.count;
        if (forced > 0 || count == 1 ||
            is_balanced(product, count, (int64_t *)tables->tallies.tallies)) {
            return;
        }
        for (int i = 0; i < candidates.count; i++) {
            candidates.costs[i] =
                candidates.layers[i].count == count ? INFINITY : candidates.costs[i];
        }
    }
}
