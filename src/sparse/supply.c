#include "sparse/supply.h"

#include "sparse/routing.h"

#include <stdlib.h>
#include <string.h>

Scope scope_of(const Product *product, const Tick *tick) {
    Scope scope = {0};
    if (product->layer < 0) {
        return scope;
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Range own = product_own_window(product, d, tick->windows[d]);
        scope.first[d] = (int)own.begin;
        scope.count[d] = (int)(own.end - own.begin);
    }
    const Range window = product_window(product, SUMMED, tick->windows[SUMMED]);
    scope.fine_class = product_class(product, tick->turn);
    scope.first_summed = classes_before(&product->classes, scope.fine_class, window.begin);
    scope.summed_count =
        classes_before(&product->classes, scope.fine_class, window.end) - scope.first_summed;
    return scope;
}

/* If only one tick has anything for the boxes, they can be one. */
static void carve_boxes(const Supply *supply, Carver *carver, char *boxes[SLOTS], int64_t bytes,
                        int64_t legs) {
    const int64_t ticks = legs * supply->product->windows[!supply->input];
    for (int slot = 0; slot < SLOTS; slot++) {
        boxes[slot] = slot == 0 || ticks > 1 ? carve(carver, bytes, 1) : boxes[0];
    }
}

void supply_carve(Supply *supply, Carver *carver, int most_rows, bool copies) {
    weft_context *context = supply->product->context;
    const Manifest *manifest = &supply->manifest;
    const Peaks *peaks = &manifest->peaks;
    const int ranks = context->team.ranks;
    supply->channel =
        (Channel){&context->team, &supply->product->workspace, &context->meter, supply->input};
    supply->lane = &context->lanes[supply->input];
    carve_boxes(supply, carver, supply->outboxes, peaks->outbox, manifest->sending_legs);
    carve_boxes(supply, carver, supply->inboxes, copies ? peaks->inbox : peaks->remote,
                manifest->receiving_legs);
    supply->own = carve(carver, peaks->own, 1);
    supply->packings = carve(carver, ranks, sizeof(Packing));
    supply->parcels = carve(carver, peaks->senders, sizeof(char *));
    supply->panel.starts = carve(carver, most_rows + 2, sizeof(int));
    supply->panel.blocks = carve(carver, peaks->blocks, sizeof(Block));
    if (supply->packings) {
        memset(supply->packings, 0, sizeof(Packing) * (size_t)ranks);
    }
}

static Loads loads_in(const Supply *supply, const LoadList *list, const Tick *tick) {
    return manifest_loads(list, supply->product, supply->input, tick);
}

/* Without the rank's own parcel, which comes last. */
static Loads of_others(const Supply *supply, Loads loads) {
    loads.end -= loads.begin < loads.end && loads.end[-1].peer == supply->channel.team->rank;
    return loads;
}

/* Returns the bytes that the block takes. */
static inline int64_t pack_values(const Supply *supply, const Routed *routed, char *target) {
    const Input *input = &supply->product->inputs[supply->input];
    const weft_type type = input->matrix->type;
    const int rows = routed->size[ROWS];
    const int columns = routed->size[COLUMNS];
    const int64_t bytes = (int64_t)rows * columns * elements[type].bytes;
    if (input->op == WEFT_OP_N) {
        memcpy(target, routed->block->values, (size_t)bytes);
    } else {
        const Update update = {.alpha = {1, 0},
                               .conjugate = input->op == WEFT_OP_C && elements[type].is_complex};
        backend_copy_block(
            &supply->product->context->backend, type,
            &(BlockCopy){routed->block->values, target, rows, columns, columns, rows}, true,
            &update);
    }
    return aligned_block_bytes(bytes);
}

static inline __attribute__((always_inline)) void pack_block(void *user, const Routed *routed) {
    const Supply *supply = user;
    Packing *packing = &supply->packings[routed->receiver];
    if (!packing->start) {
        return;
    }
    Label *label = packing->label++;
    *label = (Label){routed->free, routed->summed, routed->block->norm, packing->offset};
    if (packing->stays_in_place) {
        label->offset = (intptr_t)routed->block->values - (intptr_t)packing->start;
    } else {
        packing->offset += pack_values(supply, routed, packing->start + packing->offset);
    }
}

/* One pass over the rank's blocks in the tick's windows fills these parcels, one after another. */
static void pack(Supply *supply, const Tick *tick, Loads loads, char *box) {
    weft_event event = meter_start(WEFT_EVENT_PACK);
    for (const Load *load = loads.begin; load < loads.end; load++) {
        const bool is_own = load->peer == supply->channel.team->rank;
        supply->packings[load->peer] =
            (Packing){box, (Label *)box, label_bytes(load),
                      stays_in_place(supply->product, supply->input, is_own)};
        box += is_own ? 0 : parcel_bytes(load);
    }
    route_blocks(supply->product, supply->input, tick, pack_block, supply);
    for (const Load *load = loads.begin; load < loads.end; load++) {
        supply->packings[load->peer].start = NULL;
    }
    meter_stop(supply->channel.meter, &event);
}

static void post_receives(Supply *supply, const Tick *tick) {
    const int slot = (int)(supply->started++ % SLOTS);
    Batch *batch = &supply->lane->receives[slot];
    exchange_wait_all(&supply->channel, batch);
    const Loads loads = of_others(supply, loads_in(supply, &supply->manifest.received, tick));
    char *next = supply->inboxes[slot];
    for (const Load *load = loads.begin; load < loads.end; load++) {
        exchange_receive(&supply->channel, batch, load->peer, next, parcel_bytes(load));
        next += batch->messages[batch->count - 1].neighbour ? 0 : parcel_bytes(load);
    }
}

/* As for dense data, outboxes take turns only when one is needed. */
void supply_start(Supply *supply, const Tick *tick) {
    post_receives(supply, tick);
    const Loads loads = of_others(supply, loads_in(supply, &supply->manifest.sent, tick));
    if (loads.begin == loads.end) {
        return;
    }
    supply->outbox = (supply->outbox + 1) % SLOTS;
    Batch *batch = &supply->lane->sends[supply->outbox];
    char *next = supply->outboxes[supply->outbox];
    exchange_wait_all(&supply->channel, batch);
    pack(supply, tick, loads, next);
    for (const Load *load = loads.begin; load < loads.end; load++) {
        exchange_send(&supply->channel, batch, load->peer, next, parcel_bytes(load));
        next += parcel_bytes(load);
    }
}

static void collect_parcels(Supply *supply, const Tick *tick, Loads loads) {
    const Loads own = {of_others(supply, loads).end, loads.end};
    if (own.begin < own.end) {
        pack(supply, tick, own, supply->own);
        supply->parcels[own.begin - loads.begin] = supply->own;
    }
    Batch *batch = &supply->lane->receives[supply->taken++ % SLOTS];
    for (int index = 0; index < batch->count; index++) {
        supply->parcels[index] = exchange_wait(&supply->channel, batch, index);
    }
}

/* With `places`, puts each block at its row's cursor; without, counts the rows. */
static void visit_labels(Supply *supply, Loads loads, const Scope *scope, bool places) {
    const Product *product = supply->product;
    const bool free_is_row = supply->input == INPUT_A;
    const int *locals = product->blockings[supply->input]->locals;
    const int *terms = product->classes.places;
    const int first_free = scope->first[supply->input];
    const int first_term = scope->first_summed;
    const Panel panel = supply->panel;
    for (const Load *load = loads.begin; load < loads.end; load++) {
        const char *parcel = supply->parcels[load - loads.begin];
        const Label *end = (const Label *)parcel + load->blocks;
        for (const Label *label = (const Label *)parcel; label < end; label++) {
            const int free = locals[label->free] - first_free;
            const int term = terms[label->summed] - first_term;
            const int row = free_is_row ? free : term;
            if (places) {
                panel.blocks[panel.starts[row + 1]++] = (Block){
                    free_is_row ? term : free, {label->norm}, (char *)parcel + label->offset};
            } else {
                panel.starts[row + 2]++;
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
    const Loads loads = loads_in(supply, &supply->manifest.received, tick);
    collect_parcels(supply, tick, loads);
    weft_event event = meter_start(WEFT_EVENT_UNPACK);
    const Scope scope = scope_of(supply->product, tick);
    Panel *panel = &supply->panel;
    panel->row_count = supply->input == INPUT_A ? scope.count[ROWS] : scope.summed_count;
    memset(panel->starts, 0, sizeof(int) * ((size_t)panel->row_count + 2));
    visit_labels(supply, loads, &scope, false);
    for (int row = 0; row < panel->row_count; row++) {
        panel->starts[row + 2] += panel->starts[row + 1];
    }
    visit_labels(supply, loads, &scope, true);
    for (int row = 0; row < panel->row_count; row++) {
        sort_row(panel->blocks + panel->starts[row], panel->starts[row + 1] - panel->starts[row]);
    }
    meter_stop(supply->channel.meter, &event);
}

void supply_return(Supply *supply) {
    Batch *batch = &supply->lane->receives[(supply->taken - 1) % SLOTS];
    exchange_release(&supply->channel, batch, batch->count);
}
