#include "sparse/exchange/panels.h"

#include "sparse/exchange/routing.h"

#include <stdlib.h>
#include <string.h>

Scope scope_of(const Product *product, const SparseStep *step) {
    Scope scope = {0};
    if (product->layer < 0) {
        return scope;
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Range own = product_own_window(product, d, step->windows[d]);
        scope.first[d] = (int)own.begin;
        scope.count[d] = (int)(own.end - own.begin);
    }
    const Range window = product_window(product, SUMMED, step->windows[SUMMED]);
    scope.fine_class = product_class(product, step->shift);
    scope.first_summed = classes_before(&product->classes, scope.fine_class, window.begin);
    scope.summed_count =
        classes_before(&product->classes, scope.fine_class, window.end) - scope.first_summed;
    return scope;
}

/* If only one step has anything for the boxes, they can be one. */
static void lay_out_boxes(const PanelExchange *panels, Bump *bump, char *boxes[SLOTS],
                          int64_t bytes, int64_t rounds) {
    const int64_t steps = rounds * panels->product->windows[!panels->input];
    for (int slot = 0; slot < SLOTS; slot++) {
        boxes[slot] = slot == 0 || steps > 1 ? bump_take(bump, bytes, 1) : boxes[0];
    }
}

void panels_lay_out(PanelExchange *panels, Bump *bump, int most_rows, bool copies) {
    weft_context *context = panels->product->context;
    const Counts *counts = &panels->counts;
    const Peaks *peaks = &counts->peaks;
    const int ranks = context->comm.ranks;
    panels->channel = (Channel){&context->comm, &panels->product->workspace, &context->meter,
                                .number = panels->input};
    panels->lane = &context->lanes[panels->input];
    lay_out_boxes(panels, bump, panels->outboxes, peaks->outbox, counts->sending_rounds);
    lay_out_boxes(panels, bump, panels->inboxes, copies ? peaks->inbox : peaks->remote,
                  counts->receiving_rounds);
    panels->own = bump_take(bump, peaks->own, 1);
    panels->packings = bump_take(bump, ranks, sizeof(Packing));
    panels->messages = bump_take(bump, peaks->senders, sizeof(char *));
    panels->panel.starts = bump_take(bump, most_rows + 2, sizeof(int));
    panels->panel.blocks = bump_take(bump, peaks->blocks, sizeof(Block));
    if (panels->packings) {
        memset(panels->packings, 0, sizeof(Packing) * (size_t)ranks);
    }
}

static Loads loads_in(const PanelExchange *panels, const RoundLoads *list, const SparseStep *step) {
    return counts_loads(list, panels->product, panels->input, step);
}

/* Without the rank's own message, which comes last. */
static Loads of_others(const PanelExchange *panels, Loads loads) {
    loads.end -= loads.begin < loads.end && loads.end[-1].peer == panels->channel.comm->rank;
    return loads;
}

/* Returns the bytes that the block takes. */
static inline int64_t pack_values(const PanelExchange *panels, const Routed *routed, char *target) {
    const Input *input = &panels->product->inputs[panels->input];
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
            &panels->product->context->backend, type,
            &(BlockCopy){routed->block->values, target, rows, columns, columns, rows}, true,
            &update);
    }
    return aligned_block_bytes(bytes);
}

static inline __attribute__((always_inline)) void pack_block(void *user, const Routed *routed) {
    const PanelExchange *panels = user;
    Packing *packing = &panels->packings[routed->receiver];
    if (!packing->start) {
        return;
    }
    Label *label = packing->label++;
    *label = (Label){routed->free, routed->summed, routed->block->norm, packing->offset};
    if (packing->stays_in_place) {
        label->offset = (intptr_t)routed->block->values - (intptr_t)packing->start;
    } else {
        packing->offset += pack_values(panels, routed, packing->start + packing->offset);
    }
}

/* One pass over the rank's blocks in the step's windows fills these messages, one after another. */
static void pack(PanelExchange *panels, const SparseStep *step, Loads loads, char *box) {
    weft_event event = meter_start(WEFT_EVENT_PACK);
    for (const Load *load = loads.begin; load < loads.end; load++) {
        const bool is_own = load->peer == panels->channel.comm->rank;
        panels->packings[load->peer] =
            (Packing){box, (Label *)box, label_bytes(load),
                      stays_in_place(panels->product, panels->input, is_own)};
        box += is_own ? 0 : message_bytes(load);
    }
    route_blocks(panels->product, panels->input, step, pack_block, panels);
    for (const Load *load = loads.begin; load < loads.end; load++) {
        panels->packings[load->peer].start = NULL;
    }
    meter_stop(panels->channel.meter, &event);
}

static void post_receives(PanelExchange *panels, const SparseStep *step) {
    const int slot = (int)(panels->started++ % SLOTS);
    Batch *batch = &panels->lane->receives[slot];
    exchange_wait_all(&panels->channel, batch);
    const Loads loads = of_others(panels, loads_in(panels, &panels->counts.received, step));
    char *next = panels->inboxes[slot];
    for (const Load *load = loads.begin; load < loads.end; load++) {
        exchange_receive(&panels->channel, batch, load->peer, next, message_bytes(load), FIRST_HOP);
        next += batch->postings[batch->count - 1].neighbour ? 0 : message_bytes(load);
    }
}

/* As for dense data, outboxes take turns only when one is needed. */
void panels_start(PanelExchange *panels, const SparseStep *step) {
    post_receives(panels, step);
    const Loads loads = of_others(panels, loads_in(panels, &panels->counts.sent, step));
    if (loads.begin == loads.end) {
        return;
    }
    panels->outbox = (panels->outbox + 1) % SLOTS;
    Batch *batch = &panels->lane->sends[panels->outbox];
    char *next = panels->outboxes[panels->outbox];
    exchange_wait_all(&panels->channel, batch);
    pack(panels, step, loads, next);
    for (const Load *load = loads.begin; load < loads.end; load++) {
        exchange_send(&panels->channel, batch, load->peer, next, message_bytes(load), FIRST_HOP);
        next += message_bytes(load);
    }
}

static void collect_messages(PanelExchange *panels, const SparseStep *step, Loads loads) {
    const Loads own = {of_others(panels, loads).end, loads.end};
    if (own.begin < own.end) {
        pack(panels, step, own, panels->own);
        panels->messages[own.begin - loads.begin] = panels->own;
    }
    Batch *batch = &panels->lane->receives[panels->taken++ % SLOTS];
    for (int index = 0; index < batch->count; index++) {
        panels->messages[index] = exchange_wait(&panels->channel, batch, index);
    }
}

/* With `places`, puts each block at its row's cursor; without, counts the rows. */
static void visit_labels(PanelExchange *panels, Loads loads, const Scope *scope, bool places) {
    const Product *product = panels->product;
    const bool free_is_row = panels->input == INPUT_A;
    const int *locals = product->blockings[panels->input]->locals;
    const int *k_blocks = product->classes.places;
    const int first_free = scope->first[panels->input];
    const int first_k_block = scope->first_summed;
    const Panel panel = panels->panel;
    for (const Load *load = loads.begin; load < loads.end; load++) {
        const char *message = panels->messages[load - loads.begin];
        const Label *end = (const Label *)message + load->blocks;
        for (const Label *label = (const Label *)message; label < end; label++) {
            const int free = locals[label->free] - first_free;
            const int k_block = k_blocks[label->summed] - first_k_block;
            const int row = free_is_row ? free : k_block;
            if (places) {
                panel.blocks[panel.starts[row + 1]++] = (Block){
                    free_is_row ? k_block : free, {label->norm}, (char *)message + label->offset};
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

void panels_take(PanelExchange *panels, const SparseStep *step) {
    const Loads loads = loads_in(panels, &panels->counts.received, step);
    collect_messages(panels, step, loads);
    weft_event event = meter_start(WEFT_EVENT_UNPACK);
    const Scope scope = scope_of(panels->product, step);
    Panel *panel = &panels->panel;
    panel->row_count = panels->input == INPUT_A ? scope.count[ROWS] : scope.summed_count;
    memset(panel->starts, 0, sizeof(int) * ((size_t)panel->row_count + 2));
    visit_labels(panels, loads, &scope, false);
    for (int row = 0; row < panel->row_count; row++) {
        panel->starts[row + 2] += panel->starts[row + 1];
    }
    visit_labels(panels, loads, &scope, true);
    for (int row = 0; row < panel->row_count; row++) {
        sort_row(panel->blocks + panel->starts[row], panel->starts[row + 1] - panel->starts[row]);
    }
    meter_stop(panels->channel.meter, &event);
}

void panels_return(PanelExchange *panels) {
    Batch *batch = &panels->lane->receives[(panels->taken - 1) % SLOTS];
    exchange_release(&panels->channel, batch, batch->count);
}
