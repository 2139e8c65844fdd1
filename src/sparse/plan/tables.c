#include "sparse/plan/tables.h"

#include <stdlib.h>
#include <string.h>

static void lay_out_marks(Tables *tables, Product *product, Bump *bump) {
    int64_t starts[5] = {0};
    for (int list = 0; list < 4; list++) {
        starts[list + 1] =
            starts[list] + bits_words(product->blockings[smaller(list, SUMMED)]->count);
    }
    uint64_t *words = bump_take(bump, tables->mark_words = starts[4], sizeof *words);
    for (int list = 0; words && list < 4; list++) {
        tables->marks[list] = words + starts[list];
    }
    for (int d = ROWS; d <= SUMMED; d++) {
        const int count = product->live[d].count;
        product->live[d] = index_set_lay_out(bump, product->blockings[d]->count, tables->marks[d]);
        product->live[d].count = count;
    }
}

/* A product that the filter drops counts as filtered even where C has no block for it, so only
 * without a filter can C's pattern keep blocks at home. */
static bool heeds_targets(const Product *product) {
    return product->retains_sparsity && !(product->filter_eps > 0) &&
           product->context->comm.ranks > 1;
}

/* In a single grid column, every live block of k has a partner. */
static void lay_out_presence(Tables *tables, Product *product, Bump *bump) {
    uint64_t *words = bump_take(bump, 0, 1);
    int64_t used = 0;
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const int parts = product->result->grid->map.shape[!input];
        Presence *presences[2] = {&product->inputs[input].partners,
                                  &product->inputs[input].targets};
        const int64_t indices[2] = {parts > 1 ? product->live[SUMMED].count : 0,
                                    heeds_targets(product) ? product->live[input].count : 0};
        for (int i = 0; i < 2; i++) {
            *presences[i] = presence_for(parts);
            presences[i]->bits = words && indices[i] > 0 ? words + used : NULL;
            used += bits_words(indices[i] * presences[i]->width);
        }
    }
    tables->presence = bump_take(bump, tables->presence_words = used, sizeof *words);
}

static int64_t rows_to_count(const Product *product) {
    return product->filter_eps > 0 ? product->live[ROWS].count : 0;
}

/* Returns the bytes. */
static int64_t lay_out(Tables *tables, Product *product, int64_t threads) {
    const Grid *grid = &product->result->grid->map;
    Bump bump = {tables->memory, 0};
    lay_out_marks(tables, product, &bump);
    lay_out_presence(tables, product, &bump);
    product->row_blocks = bump_take(&bump, rows_to_count(product), sizeof(int));
    for (int d = ROWS; d <= COLUMNS; d++) {
        const int count = product->blockings[d]->count;
        tables->own_words[d] = bump_take(&bump, bits_words(count), sizeof(uint64_t));
        product->own[d] = index_set_lay_out(&bump, count, tables->own_words[d]);
    }
    product->classes = classes_lay_out(&bump, product->live[SUMMED].count, grid_size(grid));
    tables->tallies = tallies_lay_out(&bump, threads, product->context->comm.ranks);
    return bump.used;
}

bool tables_allocate(Tables *tables, Product *product) {
    Product largest = *product;
    for (int d = ROWS; d <= SUMMED; d++) {
        largest.live[d].count = product->blockings[d]->count;
    }
    const int64_t bytes = lay_out(&(Tables){0}, &largest, product->context->backend.threads);
    *tables = (Tables){.memory = aligned_alloc(CACHE_LINE, (size_t)bytes)};
    if (tables->memory) {
        lay_out_marks(tables, product, &(Bump){tables->memory, 0});
        memset(tables->marks[0], 0, sizeof(uint64_t) * (size_t)tables->mark_words);
    }
    return tables->memory;
}

void tables_lay_out(Tables *tables, Product *product) {
    lay_out(tables, product, product->context->backend.threads);
    memset(tables->presence, 0, sizeof(uint64_t) * (size_t)tables->presence_words);
    memset(product->row_blocks, 0, sizeof(int) * (size_t)rows_to_count(product));
}

int64_t tables_bytes(const Product *product, int64_t threads) {
    const Blocking *const *blockings = product->blockings;
    Product copy = *product;
    return lay_out(&(Tables){0}, &copy, threads) +
           shape_table_bytes(&blockings[ROWS]->kinds, &blockings[COLUMNS]->kinds,
                             &blockings[SUMMED]->kinds, threads);
}

static void find_own(IndexSet *own, uint64_t *words, const IndexSet *live,
                     const Blocking *blocking) {
    own->range = blocking->own_count;
    memset(words, 0, sizeof *words * (size_t)bits_words(own->range));
    const int part = own->range > 0 ? blocking->owners[blocking->own[0]] : -1;
    for (int64_t index = -1;
         (index = bits_next(live->words, index + 1, live->range)) < live->range;) {
        if (blocking->owners[index] == part) {
            bits_set(words, (uint64_t)blocking->locals[index]);
        }
    }
    index_set_count(own);
}

void tables_follow_layers(const Tables *tables, Product *product) {
    const int *position = product->result->grid->position;
    product->layer = position[ROWS] < 0 ? -1 : layers_find(&product->layers, position);
    for (int d = ROWS; d <= COLUMNS; d++) {
        find_own(&product->own[d], tables->own_words[d], &product->live[d], product->blockings[d]);
    }
    classes_fill(&product->classes, &product->layers, product->dealer, product->dealer_parts,
                 &product->live[SUMMED]);
}
