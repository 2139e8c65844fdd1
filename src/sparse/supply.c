#include "sparse/supply.h"

#include <stdlib.h>
#include <string.h>

Scope scope_of(const Product *product, const Tick *tick) {
    Scope scope = {0};
    const int *position = product->c->grid->position;
    if (position[ROWS] < 0) {
        return scope;
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Range window = product_window(product, d, tick->windows[d]);
        scope.first[d] = blocking_own_before(product->blockings[d], window.begin);
        scope.count[d] = blocking_own_before(product->blockings[d], window.end) - scope.first[d];
    }
    const Range window = product_window(product, SUMMED, tick->windows[SUMMED]);
    scope.fine_class = product_class(product, position, tick->turn);
    scope.first_summed = classes_before(&product->classes, scope.fine_class, window.begin);
    scope.summed_count =
        classes_before(&product->classes, scope.fine_class, window.end) - scope.first_summed;
    return scope;
}

void supply_carve(Supply *supply, Carver *carver, int most_rows) {
    weft_context *context = supply->product->context;
    const Peaks *peaks = &supply->manifest.peaks;
    supply->channel =
        (Channel){&context->team, &context->workspace, &context->meter, supply->input};
    supply->lane = &context->lanes[supply->input];
    for (int slot = 0; slot < SLOTS; slot++) {
        supply->outboxes[slot] = carve(carver, peaks->outbox, 1);
        supply->inboxes[slot] = carve(carver, peaks->inbox, 1);
    }
    supply->own = carve(carver, peaks->own, 1);
    supply->packings = carve(carver, context->team.ranks, sizeof(Packing));
    supply->parcels = carve(carver, context->team.ranks, sizeof(char *));
    supply->panel.starts = carve(carver, most_rows + 2, sizeof(int));
    supply->panel.blocks = carve(carver, peaks->blocks, sizeof(Block));
}

static Load load_between(const Supply *supply, const Tick *tick, int sender, int receiver) {
    return manifest_load(&supply->manifest, supply->product, supply->input, tick, sender, receiver);
}

/* The rank that wants a block in this tick, or -1. */
static int receiver_of(const Supply *supply, const Tick *tick, int free, int summed) {
    const Product *product = supply->product;
    const int input = supply->input;
    int position[2];
    position[input] = product->blockings[input]->owners[free];
    position[!input] = product->classes.class_of[summed] - position[input] - tick->turn;
    while (position[!input] < 0) {
        position[!input] += product->classes.count;
    }
    const weft_grid *grid = product->c->grid;
    return position[!input] < grid->map.shape[!input]
               ? grid_rank_at(grid, position[ROWS], position[COLUMNS])
               : -1;
}

static void pack_block(const Supply *supply, Packing *packing, int row, const Block *block,
                       Label label) {
    const Input *input = &supply->product->inputs[supply->input];
    const weft_sparse *matrix = input->matrix;
    const int64_t bytes = sparse_block_bytes(matrix, row, block->column);
    char *target = packing->start + packing->offset;
    if (stays_in_place(supply->product, supply->input, packing->start == supply->own)) {
        label.offset = (intptr_t)block->values - (intptr_t)packing->start;
    } else {
        label.offset = packing->offset;
        packing->offset += aligned_block_bytes(bytes);
        const int rows = matrix->blockings[ROWS].sizes[matrix->blockings[ROWS].own[row]];
        const int columns = matrix->blockings[COLUMNS].sizes[block->column];
        const Update update = {.alpha = {1, 0},
                               .conjugate =
                                   input->op == WEFT_OP_C && elements[matrix->type].is_complex};
        if (input->op == WEFT_OP_N) {
            memcpy(target, block->values, (size_t)bytes);
        } else {
            backend_copy_block(&supply->product->context->backend, matrix->type,
                               &(BlockCopy){block->values, target, rows, columns, columns, rows},
                               true, &update);
        }
    }
    *packing->label++ = label;
}

/* One pass over the rank's blocks in the tick's windows fills all parcels that have a start. */
static void pack(const Supply *supply, const Tick *tick) {
    const Product *product = supply->product;
    const weft_sparse *matrix = product->inputs[supply->input].matrix;
    const int free = free_dimension(product, supply->input);
    Range windows[2];
    windows[free] = product_window(product, supply->input, tick->windows[supply->input]);
    windows[!free] = product_window(product, SUMMED, tick->windows[SUMMED]);
    weft_event event = meter_start(WEFT_EVENT_PACK);
    const Blocking *rows = &matrix->blockings[ROWS];
    const int end = blocking_own_before(rows, windows[ROWS].end);
    for (int row = blocking_own_before(rows, windows[ROWS].begin); row < end; row++) {
        const BlockRow *list = &matrix->rows[row];
        for (int place = blocks_find(list->blocks, list->count, windows[COLUMNS].begin);
             place < list->count && list->blocks[place].column < windows[COLUMNS].end; place++) {
            const Block *block = &list->blocks[place];
            const int index[2] = {rows->own[row], block->column};
            const int receiver = receiver_of(supply, tick, index[free], index[!free]);
            if (receiver >= 0 && supply->packings[receiver].start &&
                sparse_block_elements(matrix, row, block->column) > 0) {
                pack_block(supply, &supply->packings[receiver], row, block,
                           (Label){index[free], index[!free], block->norm, 0});
            }
        }
    }
    meter_stop(&product->context->meter, &event);
}

static Packing packing_at(char *start, Load load) {
    return (Packing){start, (Label *)start, label_bytes(load)};
}

static void post_receives(Supply *supply, const Tick *tick) {
    const Team *team = supply->channel.team;
    const int slot = (int)(supply->started++ % SLOTS);
    Batch *batch = &supply->lane->receives[slot];
    exchange_wait_all(&supply->channel, batch);
    char *next = supply->inboxes[slot];
    for (int peer = 0; peer < team->ranks; peer++) {
        const Load load = load_between(supply, tick, peer, team->rank);
        if (peer != team->rank && load.blocks > 0) {
            exchange_receive(&supply->channel, batch, peer, next, label_bytes(load) + load.bytes);
            next += context_is_neighbour(supply->product->context, peer)
                        ? 0
                        : label_bytes(load) + load.bytes;
        }
    }
}

/* As for dense data, outboxes take turns only when one is needed. */
void supply_start(Supply *supply, const Tick *tick) {
    const Team *team = supply->channel.team;
    post_receives(supply, tick);
    const int slot = (supply->outbox + 1) % SLOTS;
    char *next = supply->outboxes[slot];
    for (int peer = 0; peer < team->ranks; peer++) {
        const Load load =
            peer == team->rank ? (Load){0} : load_between(supply, tick, team->rank, peer);
        supply->packings[peer] = load.blocks > 0 ? packing_at(next, load) : (Packing){0};
        next += label_bytes(load) + load.bytes;
    }
    if (next == supply->outboxes[slot]) {
        return;
    }
    supply->outbox = slot;
    exchange_wait_all(&supply->channel, &supply->lane->sends[slot]);
    pack(supply, tick);
    for (int place = 1; place < team->ranks; place++) {
        const int peer = (team->rank + place) % team->ranks;
        const Packing *packing = &supply->packings[peer];
        if (packing->start) {
            exchange_send(&supply->channel, &supply->lane->sends[slot], peer, packing->start,
                          packing->offset);
        }
    }
}

static void collect_parcels(Supply *supply, const Tick *tick) {
    const Team *team = supply->channel.team;
    const Load own = load_between(supply, tick, team->rank, team->rank);
    if (own.blocks > 0) {
        memset(supply->packings, 0, sizeof(Packing) * (size_t)team->ranks);
        supply->packings[team->rank] = packing_at(supply->own, own);
        pack(supply, tick);
    }
    supply->parcels[team->rank] = supply->own;
    Batch *batch = &supply->lane->receives[supply->taken++ % SLOTS];
    for (int index = 0; index < batch->count; index++) {
        supply->parcels[batch->messages[index].peer] =
            exchange_wait(&supply->channel, batch, index);
    }
}

/* With `places`, puts each block at its row's cursor; without, counts the rows. */
static void visit_labels(Supply *supply, const Tick *tick, const Scope *scope, bool places) {
    const Product *product = supply->product;
    const Team *team = supply->channel.team;
    const int input = supply->input;
    const int *locals = product->blockings[input]->locals;
    Panel *panel = &supply->panel;
    for (int peer = 0; peer < team->ranks; peer++) {
        const int64_t count = load_between(supply, tick, peer, team->rank).blocks;
        for (int64_t i = 0; i < count; i++) {
            const Label *label = (const Label *)supply->parcels[peer] + i;
            int index[2];
            index[input] = locals[label->free] - scope->first[input];
            index[!input] = product->classes.places[label->summed] - scope->first_summed;
            if (places) {
                panel->blocks[panel->starts[index[ROWS] + 1]++] = (Block){
                    index[COLUMNS], label->norm, (char *)supply->parcels[peer] + label->offset};
            } else {
                panel->starts[index[ROWS] + 2]++;
            }
        }
    }
}

static int compare_columns(const void *a, const void *b) {
    return ((const Block *)a)->column - ((const Block *)b)->column;
}

/* Only a row that came from several ranks can be out of order. */
static void sort_row(Block *blocks, int count) {
    for (int i = 1; i < count; i++) {
        if (blocks[i].column < blocks[i - 1].column) {
            qsort(blocks, (size_t)count, sizeof *blocks, compare_columns);
            return;
        }
    }
}

void supply_take(Supply *supply, const Tick *tick) {
    collect_parcels(supply, tick);
    weft_event event = meter_start(WEFT_EVENT_UNPACK);
    const Scope scope = scope_of(supply->product, tick);
    Panel *panel = &supply->panel;
    panel->row_count = supply->input == INPUT_A ? scope.count[ROWS] : scope.summed_count;
    memset(panel->starts, 0, sizeof(int) * ((size_t)panel->row_count + 2));
    visit_labels(supply, tick, &scope, false);
    for (int row = 0; row < panel->row_count; row++) {
        panel->starts[row + 2] += panel->starts[row + 1];
    }
    visit_labels(supply, tick, &scope, true);
    for (int row = 0; row < panel->row_count; row++) {
        sort_row(panel->blocks + panel->starts[row], panel->starts[row + 1] - panel->starts[row]);
    }
    meter_stop(supply->channel.meter, &event);
}

void supply_return(Supply *supply) {
    Batch *batch = &supply->lane->receives[(supply->taken - 1) % SLOTS];
    exchange_release(&supply->channel, batch, batch->count);
}
