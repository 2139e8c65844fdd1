#include "sparse/exchange/panel_exchange.h"

#include "sparse/exchange/routing.h"
#include "sparse/matrix/norms.h"

#include <string.h>

static bool has_one_round(const PanelExchange *panels) {
    return counts_rounds(panels->product, panels->input) == 1;
}

int64_t panels_lay_out(PanelExchange *panels, Bump *bump, bool copies) {
    const Product *product = panels->product;
    weft_context *context = product->context;
    const int input = panels->input;
    const Peaks *peaks = &panels->counts->peaks[input];
    const Boxes boxes = {peaks->outbox, copies ? peaks->inbox : peaks->remote,
                         has_one_round(panels) ? 1 : SLOTS};
    char *memory = bump_take(bump, boxes.slots, boxes.outbox + boxes.inbox);
    if (memory) {
        const Channel channel = {&context->comm, &product->workspace, &context->meter,
                                 .number = input};
        panels->pipeline = pipeline_open(channel, &context->lanes[input], &boxes, &memory);
    }
    const int rows = product_widest_scope(product, input == INPUT_A ? ROWS : SUMMED);
    panels->own_box = bump_take(bump, peaks->own, 1);
    panels->arrivals.messages = bump_take(bump, peaks->senders, sizeof(char *));
    panels->arrivals.spare = bump_take(bump, peaks->senders > 1 ? peaks->blocks : 0, sizeof(Block));
    panels->panel.starts = bump_take(bump, rows + 2L, sizeof(int));
    panels->panel.blocks = bump_take(bump, peaks->blocks, sizeof(Block));
    return boxes.outbox + boxes.inbox;
}

/* The pass for C's pattern needs only labels. But a panel that serves all steps travels once. */
static bool has_values(const PanelExchange *panels, const SparseStep *step) {
    return step->has_values || has_one_round(panels);
}

static int64_t name_of_blocks(const PanelExchange *panels, const SparseStep *step) {
    return 2L * counts_round(panels->product, panels->input, step) + has_values(panels, step) + 1;
}

static int64_t bytes_of(const PanelExchange *panels, const SparseStep *step, const Load *load) {
    return has_values(panels, step) ? message_bytes(load) : label_bytes(load);
}

static Loads loads_in(const PanelExchange *panels, const RoundLoads *list, const SparseStep *step) {
    return counts_loads(list, counts_round(panels->product, panels->input, step));
}

/* Without the rank's own message, which comes last. */
static Loads of_others(const PanelExchange *panels, Loads loads) {
    const int rank = panels->product->context->comm.rank;
    loads.end -= loads.begin < loads.end && loads.end[-1].peer == rank;
    return loads;
}

/* ---- Packing ---- */

/* What a label has for its block. */
typedef enum { COPIED_VALUES, VALUES_IN_PLACE, ONLY_NORM } Cargo;

typedef struct {
    const Product *product;
    int input;
    Cargo cargo;
    weft_type type;
    int64_t element_bytes;
    bool has_filter;
    const int *locals, *places;
    char *const *messages; /* by rank; NULL for one that this pass leaves out */
    Tally *cursors;        /* by rank, the next label, and where its values go */
} Packing;

/* Returns the bytes that the block takes. */
static inline int64_t pack_values(const Packing *packing, const Routed *routed, char *target) {
    const Input *input = &packing->product->inputs[packing->input];
    const weft_type type = packing->type;
    const int rows = routed->size[ROWS];
    const int columns = routed->size[COLUMNS];
    const int64_t bytes = (int64_t)rows * columns * packing->element_bytes;
    if (input->is_turned) {
        const Update update = {.alpha = {1, 0},
                               .conjugate = input->op == WEFT_OP_C && elements[type].is_complex};
        backend_copy_block(
            &packing->product->context->backend, type,
            &(BlockCopy){routed->block->values, target, rows, columns, columns, rows}, true,
            &update);
    } else {
        memcpy(target, routed->block->values, (size_t)bytes);
    }
    return aligned_block_bytes(bytes);
}

static inline float norm_for_label(const Packing *packing, const Routed *routed) {
    const weft_type type = packing->type;
    if (!packing->has_filter) {
        return UNKNOWN_NORM;
    }
    return packing->cargo == ONLY_NORM
               ? norm_of(&packing->product->context->backend, type, routed->block->values,
                         (int64_t)routed->size[ROWS] * routed->size[COLUMNS])
               : norm_bound_of(type, routed->block->values);
}

static inline __attribute__((always_inline)) void pack_block(void *user, const Routed *routed,
                                                             int receiver) {
    const Packing *packing = user;
    char *message = packing->messages[receiver];
    if (!message) {
        return;
    }
    Tally *cursor = &packing->cursors[receiver];
    Label label = {packing->locals[routed->free], packing->places[routed->summed_number],
                   norm_for_label(packing, routed), 0};
    if (packing->cargo == VALUES_IN_PLACE) {
        label.offset = (intptr_t)routed->block->values - (intptr_t)message;
    } else if (packing->cargo == COPIED_VALUES) {
        label.offset = cursor->bytes;
        cursor->bytes += pack_values(packing, routed, message + label.offset);
    }
    ((Label *)message)[cursor->blocks++] = label;
}

/* Each thread's share starts in a message where those before it end. */
static void find_cursors(const PanelExchange *panels, const SparseStep *step, Loads loads) {
    const Tallies *tallies = &panels->tallies;
    const int shares = panels->product->inputs[panels->input].threads;
    if (shares > 1) {
        memset(tallies->tallies, 0, sizeof(Tally) * (size_t)(shares * tallies->stride));
        tallies_add(tallies, panels->product, panels->input, step);
    }
    for (const Load *load = loads.begin; load < loads.end; load++) {
        Tally cursor = {0, label_bytes(load)};
        for (int share = 0; share < shares; share++) {
            const Tally own = tallies_of(tallies, share)[load->peer];
            tallies_of(tallies, share)[load->peer] = cursor;
            if (share + 1 < shares) {
                cursor = (Tally){cursor.blocks + own.blocks, cursor.bytes + own.bytes};
            }
        }
    }
}

typedef struct {
    const PanelExchange *panels;
    const SparseStep *step;
    Cargo cargo;
    char *const *messages;
} PackingPass;

static void pack_share(const void *user, int share, int shares) {
    (void)shares;
    const PackingPass *pass = user;
    const Product *product = pass->panels->product;
    const int input = pass->panels->input;
    Packing packing = {product,
                       input,
                       pass->cargo,
                       product->c->type,
                       elements[product->c->type].bytes,
                       product->filter_eps > 0,
                       product->blockings[input]->locals,
                       product->classes.places,
                       pass->messages,
                       tallies_of(&pass->panels->tallies, share)};
    route_blocks(product, input, pass->step, share, pack_block, &packing);
}

/* One pass over the rank's blocks in the step's windows fills these messages, one after another. */
static void pack(const PanelExchange *panels, const SparseStep *step, Loads loads, char *box,
                 Cargo cargo) {
    const Product *product = panels->product;
    weft_context *context = product->context;
    weft_event event = meter_start(WEFT_EVENT_PACK);
    char **messages = memset(context->contents, 0, sizeof(char *) * (size_t)context->comm.ranks);
    for (const Load *load = loads.begin; load < loads.end; load++) {
        messages[load->peer] = box;
        box += cargo == COPIED_VALUES ? message_bytes(load) : label_bytes(load);
    }
    find_cursors(panels, step, loads);
    each_share(context, product->inputs[panels->input].threads, pack_share,
               &(PackingPass){panels, step, cargo, messages});
    meter_stop(&context->meter, &event);
}

/* ---- Steps ---- */

static void send(PanelExchange *panels, const SparseStep *step, Loads loads) {
    int64_t bytes = 0;
    for (const Load *load = loads.begin; load < loads.end; load++) {
        bytes += bytes_of(panels, step, load);
    }
    char *next = pipeline_claim(&panels->pipeline, bytes);
    pack(panels, step, loads, next, has_values(panels, step) ? COPIED_VALUES : ONLY_NORM);
    for (const Load *load = loads.begin; load < loads.end; load++) {
        pipeline_send(&panels->pipeline, load->peer, next, bytes_of(panels, step, load));
        next += bytes_of(panels, step, load);
    }
}

void panels_start(PanelExchange *panels, const SparseStep *step) {
    if (panels->started == name_of_blocks(panels, step)) {
        return;
    }
    panels->started = name_of_blocks(panels, step);
    const Loads coming = of_others(panels, loads_in(panels, &panels->counts->received, step));
    for (const Load *load = coming.begin; load < coming.end; load++) {
        pipeline_expect(&panels->pipeline, load->peer, bytes_of(panels, step, load), FIRST_HOP);
    }
    const Loads going = of_others(panels, loads_in(panels, &panels->counts->sent, step));
    if (going.begin < going.end) {
        send(panels, step, going);
    }
    pipeline_start(&panels->pipeline);
}

void panels_take(PanelExchange *panels, const SparseStep *step) {
    if (panels->taken == name_of_blocks(panels, step)) {
        return;
    }
    panels->taken = name_of_blocks(panels, step);
    const Product *product = panels->product;
    Arrivals *arrivals = &panels->arrivals;
    arrivals->loads = loads_in(panels, &panels->counts->received, step);
    const Loads others = of_others(panels, arrivals->loads);
    if (others.end < arrivals->loads.end) {
        const bool turns = product->inputs[panels->input].is_turned && has_values(panels, step);
        pack(panels, step, (Loads){others.end, arrivals->loads.end}, panels->own_box,
             turns ? COPIED_VALUES : VALUES_IN_PLACE);
        arrivals->messages[others.end - others.begin] = panels->own_box;
    }
    for (int index = 0; index < others.end - others.begin; index++) {
        arrivals->messages[index] = pipeline_take(&panels->pipeline);
    }
    weft_event event = meter_start(WEFT_EVENT_UNPACK);
    const Scope scope = product_scope(product, step);
    panel_index(&panels->panel, product, panels->input, &scope, arrivals);
    meter_stop(&product->context->meter, &event);
}

void panels_return(PanelExchange *panels) {
    if (panels->taken != 0 && panels->started != panels->taken) {
        pipeline_finish(&panels->pipeline);
    }
}

void panels_close(PanelExchange *panels) {
    pipeline_finish(&panels->pipeline);
    lane_drain(panels->pipeline.lane, &panels->pipeline.channel);
}
