#include "sparse/exchange/sums.h"

#include "sparse/matrix/walk.h"

#include <stdlib.h>
#include <string.h>

enum {
    SUMS_LANE = 2,
    /* A receiver finds or makes this many blocks of a row at once. */
    BLOCKS_AT_ONCE = 256,
};

/* A box is a list of these, each followed by its block's values unless only the pattern travels. */
typedef struct {
    _Alignas(BLOCK_ALIGNMENT) int row;
    int column;
} Heading;

static bool has_layers(const Product *product) {
    return product->layers.count > 1;
}

static void point_at(Product *product, weft_sparse *c) {
    product->c = c;
    product->blockings[ROWS] = &c->blockings[ROWS];
    product->blockings[COLUMNS] = &c->blockings[COLUMNS];
}

bool sums_open(Sums *sums, Product *product) {
    const weft_sparse *result = product->result;
    const weft_grid *grid = result->grid;
    *sums = (Sums){.product = product, .partial = {.grid = grid, .type = result->type}};
    if (!has_layers(product)) {
        return true;
    }
    weft_sparse *partial = &sums->partial;
    point_at(product, partial);
    for (int d = ROWS; d <= COLUMNS; d++) {
        if (blocking_pool(&partial->blockings[d], &result->blockings[d], grid->map.shape[d],
                          grid->position[d], product->layers.tile[d]) != WEFT_OK) {
            return false;
        }
    }
    return sparse_allocate_rows(partial);
}

void sums_close(Sums *sums) {
    if (sums->product) {
        point_at(sums->product, sums->product->result);
    }
    free(sums->partial.rows);
    free(sums->partial.occupied);
    blocking_free(&sums->partial.blockings[ROWS]);
    blocking_free(&sums->partial.blockings[COLUMNS]);
    *sums = (Sums){0};
}

int64_t sums_table_bytes(const Product *product) {
    const Blocking *blockings = product->result->blockings;
    return has_layers(product)
               ? blocking_bytes(&blockings[ROWS]) + blocking_bytes(&blockings[COLUMNS]) +
                     (blockings[ROWS].count + 1L) * (int64_t)sizeof(BlockRow)
               : 0;
}

double sums_bytes(weft_type type, double blocks, double element_count) {
    const int bytes = elements[type].bytes;
    const int padding = BLOCK_ALIGNMENT - bytes;
    return element_count * bytes + blocks * (double)(padding + sizeof(Block));
}

void sums_size_boxes(Sums *sums, int64_t wanted) {
    const weft_sparse *c = sums->product->c;
    if (has_layers(sums->product)) {
        const int64_t block = (int64_t)c->blockings[ROWS].largest * c->blockings[COLUMNS].largest *
                              elements[c->type].bytes;
        sums->box_bytes = larger(smaller(wanted, EXCHANGE_MOST_BYTES) & -BLOCK_ALIGNMENT,
                                 (int64_t)sizeof(Heading) + aligned_block_bytes(block));
    }
}

/* The most elements that this rank's live rows or columns have in a window. */
static int64_t widest_extent(const Product *product, int d) {
    const Blocking *blocking = product->blockings[d];
    const IndexSet *own = &product->own[d];
    int64_t most = 0;
    for (int window = 0, local = -1; window < product->cuts.windows[d]; window++) {
        const Range numbers = product_own_window(product, d, window);
        int64_t extent = 0;
        for (int64_t number = numbers.begin; number < numbers.end; number++) {
            local = (int)bits_next(own->words, local + 1, own->range);
            extent += blocking->sizes[blocking->own[local]];
        }
        most = larger(most, extent);
    }
    return most;
}

void sums_lay_out(Sums *sums, Bump *bump) {
    const Product *product = sums->product;
    if (!has_layers(product)) {
        return;
    }
    const int64_t count = saturating_product(product_widest_scope(product, ROWS),
                                             product_widest_scope(product, COLUMNS));
    const double all =
        sums_bytes(product->c->type, (double)count,
                   (double)widest_extent(product, ROWS) * (double)widest_extent(product, COLUMNS));
    sums->boxes = bump_take(bump, 2, sums->box_bytes);
    sums->lists = bump_take(bump, all < (double)SATURATED ? (int64_t)all : SATURATED, 1);
    sums->values = sums->lists ? (char *)(sums->lists + count) : NULL;
}

typedef enum {
    KEPT_PATTERN,   /* C's, on its way to the partial sums */
    COMING_PATTERN, /* that of the partial sums, on its way to C */
    PARTIAL_SUMS    /* with their values, on their way to C */
} Errand;

/* What one rank of a tile hands to another: its blocks in a window that the other has a place for.
 */
typedef struct {
    Errand errand;
    int position[2]; /* of the receiver */
    Walk walk;
} Handover;

static bool wants_index(const Product *product, const Handover *handover, int d, int index) {
    return handover->errand == KEPT_PATTERN
               ? index_set_has(&product->live[d], index)
               : product->result->blockings[d].owners[index] == handover->position[d];
}

/* Goes to the handover's next block, unless it stands at one. False at the end. */
static bool find_block(const Product *product, Handover *handover) {
    Walk *walk = &handover->walk;
    do {
        if (walk->block != walk->end && !wants_index(product, handover, ROWS, walk->global_row)) {
            walk->block = walk->end;
        }
        for (; walk->block != walk->end; walk->block++) {
            /* A block of a kept pattern that no product reached need not go back. */
            if (wants_index(product, handover, COLUMNS, walk->block->column) &&
                (handover->errand != PARTIAL_SUMS || walk->block->mark != BLOCK_UNSET)) {
                return true;
            }
        }
    } while (walk_next_row(walk));
    return false;
}

/* Returns the bytes in the box, and says whether more is to come. */
static int64_t fill_box(const Sums *sums, Handover *handover, char *box, bool *has_more) {
    weft_event event = meter_start(WEFT_EVENT_PACK);
    Walk *walk = &handover->walk;
    int64_t used = 0;
    for (; (*has_more = find_block(sums->product, handover)); walk->block++) {
        const int64_t bytes = handover->errand == PARTIAL_SUMS
                                  ? sparse_block_bytes(walk->matrix, walk->row, walk->block->column)
                                  : 0;
        const int64_t end = used + (int64_t)sizeof(Heading) + aligned_block_bytes(bytes);
        if (end > sums->box_bytes) {
            break;
        }
        Heading *heading = (Heading *)(box + used);
        *heading = (Heading){walk->global_row, walk->block->column};
        if (bytes > 0) {
            memcpy(heading + 1, walk->block->values, (size_t)bytes);
        }
        used = end;
    }
    meter_stop(&sums->product->context->meter, &event);
    return used;
}

/* Takes some blocks of one row from a box, and returns what follows them. */
static const char *unpack_blocks(Sums *sums, Errand errand, const char *next, const char *end) {
    weft_sparse *target = errand == KEPT_PATTERN ? &sums->partial : sums->product->result;
    const int global_row = ((const Heading *)next)->row;
    const int row = target->blockings[ROWS].locals[global_row];
    int columns[BLOCKS_AT_ONCE];
    const char *values[BLOCKS_AT_ONCE];
    int count = 0;
    for (; count < BLOCKS_AT_ONCE && next < end && ((const Heading *)next)->row == global_row;
         count++) {
        columns[count] = ((const Heading *)next)->column;
        values[count] = next += sizeof(Heading);
        if (errand == PARTIAL_SUMS) {
            next += aligned_block_bytes(sparse_block_bytes(target, row, columns[count]));
        }
    }
    Block *blocks[BLOCKS_AT_ONCE];
    Range places;
    sums->has_failed = sums->has_failed ||
                       !sparse_promise(target, row, columns, count, blocks, &places) ||
                       (errand != COMING_PATTERN && !sparse_keep_promises(target, 0, row, places));
    for (int i = 0; errand == PARTIAL_SUMS && !sums->has_failed && i < count; i++) {
        const int length = (int)sparse_block_elements(target, row, columns[i]);
        const Update update = {.alpha = {1, 0}, .beta = {!block_claim(blocks[i]), 0}};
        backend_copy_block(&sums->product->context->backend, target->type,
                           &(BlockCopy){values[i], blocks[i]->values, length, length, length, 1},
                           false, &update);
    }
    return next;
}

static void unpack(Sums *sums, Errand errand, const char *box, int64_t bytes) {
    weft_event event = meter_start(WEFT_EVENT_UNPACK);
    for (const char *next = box; next < box + bytes;) {
        next = unpack_blocks(sums, errand, next, box + bytes);
    }
    meter_stop(&sums->product->context->meter, &event);
}

/* Sends a handover to one rank while it takes another's, a box at a time. Each box is announced
 * with its size, which is negative if more follow. Ranks have different numbers of them, so each
 * has the pipeline to itself. */
static void trade(Sums *sums, Handover *handover, int receiver, int sender) {
    weft_context *context = sums->product->context;
    const Channel channel = {&context->comm, &sums->product->workspace, &context->meter,
                             .number = SUMS_LANE};
    while (receiver >= 0 || sender >= 0) {
        Pipeline pipeline =
            pipeline_open(channel, &context->lanes[SUMS_LANE],
                          &(Boxes){sums->box_bytes, sums->box_bytes, 1}, &(char *){sums->boxes});
        char *box = pipeline_claim(&pipeline, sums->box_bytes);
        bool has_more = false;
        const int64_t bytes = receiver >= 0 ? fill_box(sums, handover, box, &has_more) : 0;
        const int64_t heard =
            exchange_announce(&channel, receiver, has_more ? -bytes : bytes, sender);
        if (heard != 0) {
            pipeline_expect(&pipeline, sender, llabs(heard), FIRST_HOP);
        }
        if (bytes > 0) {
            pipeline_send(&pipeline, receiver, box, bytes);
        }
        pipeline_start(&pipeline);
        if (heard != 0) {
            unpack(sums, handover->errand, pipeline_take(&pipeline), llabs(heard));
        }
        pipeline_finish(&pipeline);
        lane_drain(pipeline.lane, &channel);
        receiver = has_more ? receiver : -1;
        sender = heard < 0 ? sender : -1;
    }
}

/* The rank so many places after this one in its tile. */
static int tile_member(const Product *product, int distance, int position[2]) {
    const weft_grid *grid = product->c->grid;
    const int *tile = product->layers.tile;
    const int own[2] = {grid->position[ROWS] % tile[ROWS], grid->position[COLUMNS] % tile[COLUMNS]};
    const int place = (own[ROWS] * tile[COLUMNS] + own[COLUMNS] + distance) % product->layers.count;
    position[ROWS] = grid->position[ROWS] - own[ROWS] + place / tile[COLUMNS];
    position[COLUMNS] = grid->position[COLUMNS] - own[COLUMNS] + place % tile[COLUMNS];
    return grid_rank_at(grid, position[ROWS], position[COLUMNS]);
}

/* In step s a rank sends to the one s places on, so every block gets its sums in a fixed order. */
static void go_round_tile(Sums *sums, const SparseStep *step, Errand errand) {
    const Product *product = sums->product;
    const Range window[2] = {product_window(product, ROWS, step->windows[ROWS]),
                             product_window(product, COLUMNS, step->windows[COLUMNS])};
    for (int shift = 0; shift < product->layers.count; shift++) {
        Handover handover = {
            errand,
            .walk = walk_start(errand == KEPT_PATTERN ? product->result : product->c, window)};
        const int sender = tile_member(product, product->layers.count - shift, (int[2]){0});
        const int receiver = tile_member(product, shift, handover.position);
        if (shift > 0) {
            trade(sums, &handover, receiver, sender);
        }
        for (bool has_more = shift == 0; has_more;) {
            unpack(sums, errand, sums->boxes, fill_box(sums, &handover, sums->boxes, &has_more));
        }
    }
}

void sums_begin(Sums *sums, const SparseStep *step) {
    const Product *product = sums->product;
    if (!has_layers(product) || product->layer < 0) {
        return;
    }
    const Scope scope = product_scope(product, step);
    const IndexSet *own = &product->own[ROWS];
    const int64_t width = scope.count[COLUMNS];
    int64_t local = index_set_member(own, scope.first[ROWS]);
    for (int row = 0; row < scope.count[ROWS]; row++) {
        sums->partial.rows[local] = (BlockRow){sums->lists + row * width, 0, (int)width};
        local = bits_next(own->words, local + 1, own->range);
    }
    sums->partial.arena = arena_borrow(sums->values);
    if (product->retains_sparsity) {
        go_round_tile(sums, step, KEPT_PATTERN);
    }
}

void sums_reduce(Sums *sums, const SparseStep *step) {
    const Product *product = sums->product;
    if (has_layers(product) && product->layer >= 0) {
        go_round_tile(sums, step, step->has_values ? PARTIAL_SUMS : COMING_PATTERN);
        weft_sparse_clear(&sums->partial);
    }
}
