/* Every rank follows a sample of its blocks to the ranks that each shape of fiber would send them
 * to, which takes in any owners, grids, nodes and patterns. Partial sums are counted as if all
 * their blocks existed, so layers are never taken on a hope. */
#include "sparse/plan/survey.h"

#include <math.h>
#include <string.h>

static double price(const SparseProduct *product, const int position[2]) {
    const int rank = grid_rank_at(product->c->grid, position[ROWS], position[COLUMNS]);
    return rank == product->context->comm.rank            ? 0
           : context_is_neighbour(product->context, rank) ? NEIGHBOUR_PRICE
                                                          : 1;
}

/* The prices of all ranks that would get a block. */
static double block_price(const Survey *survey, const SparseProduct *product, const Layers *layers,
                          int input, int free, int summed) {
    const int layer = product_class_of(product, summed, layers->count);
    const int owner = product->c->blockings[input].owners[free];
    const int number = index_set_number(&survey->live[SUMMED], summed);
    const int width = layers->fiber[!input];
    const int place = layers_place(layers, layer, !input);
    int position[2];
    position[input] = owner - owner % layers->fiber[input] + layers_place(layers, layer, input);
    double sum = 0;
    for (int first = 0; first < layers->grid[!input] * width; first += width) {
        position[!input] = first + place;
        if (is_wanted(&survey->users[input], free, number, first, width)) {
            sum += price(product, position);
        }
    }
    return sum;
}

/* One block stands for each stretch of the rank's blocks. It is drawn by a hash, since a fixed
 * stride could fall into step with the pattern. */
static void add_input(const Survey *survey, const SparseProduct *product, const LayerChoice *choice,
                      int input, double *traffic, int64_t *class_bytes) {
    const int64_t blocks = view_local_blocks(&product->inputs[input]);
    const int64_t stretch = divide_up(blocks, LAYER_SAMPLES);
    const int classes = grid_size(&product->c->grid->map);
    BlockWalk walk = walk_start(product->inputs[input]);
    for (int64_t begin = 0; begin < blocks; begin += stretch) {
        const int64_t length = smaller(stretch, blocks - begin);
        const uint64_t hash = hash_add(hash_add(0, begin), product->context->comm.rank);
        const int64_t drawn = (int64_t)(hash % (uint64_t)length);
        for (int64_t place = 0; place < length && walk_next(&walk); place++) {
            const int64_t bytes = walk_elements(&walk) * elements[product->type].bytes;
            class_bytes[product_class_of(product, walk_index(&walk, !input), classes)] += bytes;
            const bool is_sample = place == drawn && bytes > 0 &&
                                   index_set_has(&survey->live[SUMMED], walk_index(&walk, !input));
            for (int i = 0; is_sample && i < choice->count; i++) {
                traffic[i] += (double)length * (double)(bytes + (int64_t)sizeof(BlockHeader)) *
                              block_price(survey, product, &choice->candidates[i], input,
                                          walk_index(&walk, input), walk_index(&walk, !input));
            }
        }
    }
}

/* The most that this rank's part of C can hold. A retained pattern travels both ways. */
static double own_sums_bytes(const Census *census, const weft_sparse *c) {
    const Blocking *rows = &c->blockings[ROWS];
    const Blocking *columns = &c->blockings[COLUMNS];
    return census->retains_sparsity
               ? partial_sums_bytes(census, 2 * (double)weft_sparse_local_blocks(c),
                                    (double)sparse_value_bytes(c) / census->element_bytes)
               : partial_sums_bytes(census, (double)rows->own_count * columns->own_count,
                                    (double)rows->own_extent * (double)columns->own_extent);
}

/* The prices of the ranks of this one's fiber. Its own sums are copied like a neighbour's. */
static double fiber_price(const SparseProduct *product, const Layers *layers) {
    const int *own = product->c->grid->position;
    double sum = 0;
    for (int member = 0; own[ROWS] >= 0 && layers->count > 1 && member < layers->count; member++) {
        int position[2];
        layers_fiber_member(layers, own, member, position);
        sum += fmax(price(product, position), NEIGHBOUR_PRICE);
    }
    return sum;
}

/* The sums are of integers, so that all ranks are sure to get the same. */
void survey_layers(const Survey *survey, const SparseProduct *product, LayerChoice *choice) {
    const Communicator *comm = &product->context->comm;
    const int classes = grid_size(&product->c->grid->map);
    int64_t *counts = memset(survey->layer_counts, 0, sizeof *counts * (size_t)classes);
    double traffic[MOST_FIBER_SHAPES] = {0};
    add_input(survey, product, choice, INPUT_A, traffic, counts);
    add_input(survey, product, choice, INPUT_B, traffic, counts);
    const double sums = own_sums_bytes(&survey->census, product->c);
    for (int i = 0; i < choice->count; i++) {
        traffic[i] += sums * fiber_price(product, &choice->candidates[i]);
        counts[classes + i] = (int64_t)fmin(traffic[i], (double)SATURATED / comm->ranks);
    }
    comm_sum(comm, counts, classes + choice->count);
    choice->class_bytes = counts;
    choice->traffic = counts + classes;
}
