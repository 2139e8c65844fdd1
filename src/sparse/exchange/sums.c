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

weft_status sums_open(Sums *sums, Product *product) {
    const weft_sparse *result = product->result;
    const weft_grid *grid = result->grid;
    *sums = (Sums){.product = product, .partial = {.grid = grid, .type = result->type}};
    if (!has_layers(product)) {
        return WEFT_OK;
    }
    weft_sparse *partial = &sums->partial;
    point_at(product, partial);
    for (int d = ROWS; d <= COLUMNS; d++) {
        TRY(blocking_pool(&partial->blockings[d], &result->blockings[d], grid->map.shape[d],
                          grid->position[d], product->layers.tile[d]));
    }
    partial->rows = calloc((size_t)sparse_row_count(partial) + 1, sizeof(BlockRow));
    return partial->rows ? WEFT_OK : product_out_of_memory(product);
}

void sums_close(Sums *sums) {
    if (sums->product) {
        point_at(sums->product, sums->product->result);
    }
    free(sums->partial.rows);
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

static int64_t largest_size(const Blocking *blocking) {
    int64_t largest = 0;
    for (int block = 0; block < blocking->count; block++) {
        largest = larger(largest, blocking->sizes[block]);
    }
    return largest;
}

void sums_size_boxes(Sums *sums, int64_t wanted) {
    const weft_sparse *c = sums->product->c;
    if (has_layers(sums->product)) {
        const int64_t block = largest_size(&c->blockings[ROWS]) *
                              largest_size(&c->blockings[COLUMNS]) * elements[c->type].bytes;
        sums->box_bytes = larger(smaller(wanted, EXCHANGE_MOST_BYTES),
                                 (int64_t)sizeof(Heading) + aligned_block_bytes(block));
    }
}

static void lay_out_blocks(Sums *sums, Bump *bump) {
    const Product *product = sums->product;
    int64_t blocks[2] = {0, 0};
    int64_t extents[2] = {0, 0};
    for (int d = ROWS; d <= COLUMNS; d++) {
        for (int window = 0; window < product->windows[d]; window++) {
            const Range own = product_own_window(product, d, window);
            blocks[d] = larger(blocks[d], own.end - own.begin);
            extents[d] = larger(extents[d], blocking_own_extent(product->blockings[d],
                                                                (int)own.begin, (int)own.end));
        }
    }
    const int64_t count = saturating_product(blocks[ROWS], blocks[COLUMNS]);
    const double all = sums_bytes(product->c->type, (double)count,
                                  (double)extents[ROWS] * (double)extents[COLUMNS]);
    const int64_t bytes = CACHE_LINE + (all < (double)SATURATED ? (int64_t)all : SATURATED);
    char *memory = bump_take(bump, bytes, 1);
    if (memory) {
        const int64_t value_bytes = (bytes - count * (int64_t)sizeof(Block)) & -BLOCK_ALIGNMENT;
        sums->partial.arena = arena_borrow(memory, value_bytes);
        sums->lists = (Block *)(memory + value_bytes);
    }
}

void sums_lay_out(Sums *sums, Bump *bump) {
    weft_context *context = sums->product->context;
    if (has_layers(sums->product)) {
        sums->channel = (Channel){&context->comm, &sums->product->workspace, &context->meter,
                                  .number = SUMS_LANE};
        sums->lane = &context->lanes[SUMS_LANE];
        sums->outbox = bump_take(bump, sums->box_bytes, 1);
        sums->inbox = bump_take(bump, sums->box_bytes, 1);
        lay_out_blocks(sums, bump);
    }
}

/* What one rank of a tile hands to another: its blocks in a window that the other has a place for.
 */
typedef struct {
    bool has_values; /* partial sums on their way to C; otherwise C's pattern on its way to them */
    int position[2]; /* of the receiver */
    Walk walk;
} Handover;

static bool is_all_zeros(const char *values, int64_t bytes) {
    return bytes == 0 || (values[0] == 0 && memcmp(values, values + 1, (size_t)bytes - 1) == 0);
}

/* Goes to the handover's next block, unless it stands at one. False at the end. */
static bool find_block(const Product *product, Handover *handover) {
    const Blocking *blockings = product->result->blockings;
    Walk *walk = &handover->walk;
    do {
        if (walk->block != walk->end && handover->has_values &&
            blockings[ROWS].owners[walk->global_row] != handover->position[ROWS]) {
            walk->block = walk->end;
        }
        for (; walk->block != walk->end; walk->block++) {
            const int column = walk->block->column;
            /* A block of a kept pattern that no product reached need not go back. */
            if (!handover->has_values ||
                (blockings[COLUMNS].owners[column] == handover->position[COLUMNS] &&
                 !(product->retains_sparsity &&
                   is_all_zeros(walk->block->values,
                                sparse_block_bytes(walk->matrix, walk->row, column))))) {
                return true;
            }
        }
    } while (walk_next_row(walk));
    return false;
}

/* Returns the bytes in the box, and says whether more is to come. */
static int64_t fill_outbox(const Sums *sums, Handover *handover, bool *has_more) {
    weft_event event = meter_start(WEFT_EVENT_PACK);
    Walk *walk = &handover->walk;
    int64_t used = 0;
    for (; (*has_more = find_block(sums->product, handover)); walk->block++) {
        const int64_t bytes =
            handover->has_values * sparse_block_bytes(walk->matrix, walk->row, walk->block->column);
        const int64_t end = used + (int64_t)sizeof(Heading) + aligned_block_bytes(bytes);
        if (end > sums->box_bytes) {
            break;
        }
        Heading *heading = (Heading *)(sums->outbox + used);
        *heading = (Heading){walk->global_row, walk->block->column};
        memcpy(heading + 1, walk->block->values, (size_t)bytes);
        used = end;
    }
    meter_stop(sums->channel.meter, &event);
    return used;
}

/* Takes some blocks of one row from a box, and returns what follows them. */
static const char *unpack_blocks(Sums *sums, bool has_values, const char *next, const char *end) {
    weft_sparse *target = has_values ? sums->product->result : &sums->partial;
    const int global_row = ((const Heading *)next)->row;
    const int row = target->blockings[ROWS].locals[global_row];
    Lookup lookups[BLOCKS_AT_ONCE];
    const char *values[BLOCKS_AT_ONCE];
    int count = 0;
    for (; count < BLOCKS_AT_ONCE && next < end && ((const Heading *)next)->row == global_row;
         count++) {
        const int column = ((const Heading *)next)->column;
        lookups[count] =
            (Lookup){.column = column, .columns = target->blockings[COLUMNS].sizes[column]};
        values[count] = next + sizeof(Heading);
        next = values[count] +
               has_values * aligned_block_bytes(sparse_block_bytes(target, row, column));
    }
    if (!sparse_find_or_insert(target, row, lookups, count, true)) {
        sums->is_out_of_memory = true;
        return next;
    }
    for (int i = 0; i < count; i++) {
        const Block *block = lookups[i].block;
        const int length = (int)sparse_block_elements(target, row, block->column);
        if (has_values) {
            backend_copy_block(&sums->product->context->backend, target->type,
                               &(BlockCopy){values[i], block->values, length, length, length, 1},
                               false,
                               &(Update){.alpha = {1, 0}, .beta = {!lookups[i].is_fresh, 0}});
        } else {
            memset(block->values, 0, (size_t)sparse_block_bytes(target, row, block->column));
        }
    }
    return next;
}

static void unpack(Sums *sums, bool has_values, const char *box, int64_t bytes) {
    weft_event event = meter_start(WEFT_EVENT_UNPACK);
    for (const char *next = box; next < box + bytes;) {
        next = unpack_blocks(sums, has_values, next, box + bytes);
    }
    meter_stop(sums->channel.meter, &event);
}

/* Sends a handover to one rank while it takes another's, a box at a time. Each box is announced
 * with its size, which is negative if more follow. */
static void trade(Sums *sums, Handover *handover, int receiver, int sender) {
    const Channel *channel = &sums->channel;
    Batch *sends = &sums->lane->sends[0];
    Batch *receives = &sums->lane->receives[0];
    while (receiver >= 0 || sender >= 0) {
        bool has_more = false;
        const int64_t bytes = receiver >= 0 ? fill_outbox(sums, handover, &has_more) : 0;
        const int64_t heard =
            exchange_announce(channel, receiver, has_more ? -bytes : bytes, sender);
        if (heard != 0) {
            exchange_receive(channel, receives, sender, sums->inbox, llabs(heard), FIRST_HOP);
        }
        if (bytes > 0) {
            exchange_send(channel, sends, receiver, sums->outbox, bytes, FIRST_HOP);
        }
        if (heard != 0) {
            unpack(sums, handover->has_values, exchange_wait(channel, receives, 0), llabs(heard));
            exchange_release(channel, receives, 1);
        }
        lane_drain(sums->lane, channel);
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
static void go_round_tile(Sums *sums, const SparseStep *step, bool has_values) {
    const Product *product = sums->product;
    const Range window[2] = {product_window(product, ROWS, step->windows[ROWS]),
                             product_window(product, COLUMNS, step->windows[COLUMNS])};
    for (int shift = 0; shift < product->layers.count; shift++) {
        Handover handover = {has_values,
                             .walk = walk_start(has_values ? product->c : product->result, window)};
        const int sender = tile_member(product, product->layers.count - shift, (int[2]){0});
        const int receiver = tile_member(product, shift, handover.position);
        if (shift > 0) {
            trade(sums, &handover, receiver, sender);
        }
        for (bool has_more = shift == 0; has_more;) {
            unpack(sums, has_values, sums->outbox, fill_outbox(sums, &handover, &has_more));
        }
    }
}

void sums_begin(Sums *sums, const SparseStep *step) {
    const Product *product = sums->product;
    if (!has_layers(product) || product->layer < 0) {
        return;
    }
    const Range rows = product_own_window(product, ROWS, step->windows[ROWS]);
    const Range columns = product_own_window(product, COLUMNS, step->windows[COLUMNS]);
    const int64_t width = columns.end - columns.begin;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        sums->partial.rows[row] =
            (BlockRow){sums->lists + (row - rows.begin) * width, 0, (int)width};
    }
    arena_empty(&sums->partial.arena);
    if (product->retains_sparsity) {
        go_round_tile(sums, step, false);
    }
}

void sums_reduce(Sums *sums, const SparseStep *step) {
    const Product *product = sums->product;
    if (!has_layers(product) || product->layer < 0) {
        return;
    }
    go_round_tile(sums, step, true);
    const Range rows = product_own_window(product, ROWS, step->windows[ROWS]);
    for (int64_t row = rows.begin; row < rows.end; row++) {
        sums->partial.rows[row] = (BlockRow){0};
    }
}
