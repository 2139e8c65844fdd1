#include "sparse/exchange/panel.h"

#include "sparse/exchange/routing.h"
#include "sparse/matrix/norms.h"

#include <math.h>
#include <string.h>

static bool has_one_round(const PanelExchange *panels) {
    return plan_rounds(&panels->schedule->plan, panels->input) == 1;
}

/* A row's blocks come in a rising run for each message, and for each pass of a walk. */
static bool needs_merge(const PanelExchange *panels, int64_t messages) {
    return messages > 1 || panels->schedule->product->inputs[panels->input].mirrors;
}

void panels_lay_out(PanelExchange *panels, Bump *bump, const Workspace *workspace) {
    const Peaks *peaks = &panels->counts->peaks[panels->input];
    const int64_t rows = panels->schedule->widest[panels->input == INPUT_A ? ROWS : SUMMED];
    weft_context *context = panels->schedule->product->context;
    const MessageBuffers buffers = {peaks->sent,
                                    workspace->shared ? peaks->remote : peaks->received,
                                    plan_slots(&panels->schedule->plan, panels->input)};
    char *memory = bump_take(bump, buffers.slots, buffers.send_bytes + buffers.receive_bytes);
    if (memory) {
        const Channel channel = {&context->comm, workspace, &context->meter,
                                 .number = panels->input};
        panels->pipeline =
            pipeline_open(channel, &context->channels[panels->input], &buffers, &memory);
    }
    panels->own_message = bump_take(bump, peaks->own, 1);
    panels->messages = bump_take(bump, peaks->senders, sizeof(char *));
    panels->spare =
        bump_take(bump, needs_merge(panels, peaks->senders) ? peaks->blocks : 0, sizeof(Block));
    panels->panel.starts = bump_take(bump, rows + 2, sizeof(int));
    panels->panel.blocks = bump_take(bump, peaks->blocks, sizeof(Block));
}

/* ---- Packing ---- */

/* What a message has of its blocks, beside their headers. The rank's own points to the others. */
typedef enum { COPIED_VALUES, CHANGED_VALUES, VALUES_IN_PLACE, NO_VALUES } Payload;

static int64_t packed_bytes(const Load *load, Payload payload) {
    return payload == COPIED_VALUES ? message_bytes(load) : header_bytes(load->blocks);
}

/* A block whose header is written, and whose values have been requested. */
typedef struct {
    const char *values;
    char *copy; /* NULL for none */
    float *norm;
    int rows, columns;
    BlockOp op;
} ComingBlock;

/* One thread's. Mirror images and windows lead it to blocks in no order that hardware could guess,
 * so it reads each block some time after it has come to it. */
typedef struct {
    SparseProduct product;
    int input;
    Payload payload;
    char *const *messages; /* by rank; NULL for one that this pass leaves out */
    int64_t element_bytes;
    const int *locals, *places;
    BlockCount *cursors; /* by rank, the next header, and where its values go */
    bool measures;       /* the last block was, so the next ones will be read whole */
    uint64_t requested;
    ComingBlock *coming; /* a ring of PREFETCHED_BLOCKS */
} Packing;

/* Two blocks whose squared norms are at least eps pass the filter, if alpha is not small. */
static inline void read_block(Packing *packing, const ComingBlock *block) {
    const SparseProduct *product = &packing->product;
    const int64_t count = (int64_t)block->rows * block->columns;
    if (product->filter_eps > 0) {
        const float bound = norm_bound_of(product->type, block->values);
        packing->measures = packing->payload == NO_VALUES || -bound < product->filter_eps;
        *block->norm = packing->measures ? norm_of(&product->context->backend, product->type,
                                                   block->values, count)
                                         : bound;
    }
    if (block_op_changes(block->op)) {
        block_op_apply(product->inputs[packing->input].matrix, block->op, block->values,
                       block->copy, block->rows, block->columns);
    } else if (block->copy) {
        memcpy(block->copy, block->values, (size_t)(count * packing->element_bytes));
    }
}

static inline __attribute__((always_inline)) void
pack_block(void *user, const BlockWalk *walk, int free, int summed_number, int receiver) {
    Packing *packing = user;
    char *message = packing->messages[receiver];
    if (!message) {
        return;
    }
    const int64_t bytes = walk_elements(walk) * packing->element_bytes;
    BlockCount *cursor = &packing->cursors[receiver];
    BlockHeader *header = (BlockHeader *)message + cursor->blocks++;
    *header = (BlockHeader){packing->locals[free], packing->places[summed_number], UNKNOWN_NORM, 0};
    ComingBlock block = {walk->block->values, NULL, &header->norm, walk_size(walk, ROWS),
                         .columns = walk_size(walk, COLUMNS)};
    const bool changes =
        packing->product.transposes[packing->input] && block_op_changes(walk_op(walk));
    if (packing->payload == COPIED_VALUES || (packing->payload == CHANGED_VALUES && changes)) {
        header->offset = cursor->bytes;
        cursor->bytes += aligned_block_bytes(bytes);
        block.copy = message + header->offset;
        block.op = changes ? walk_op(walk) : block.op;
    } else if (packing->payload != NO_VALUES) {
        header->offset = (intptr_t)block.values - (intptr_t)message;
    }
    if (block.copy || packing->product.filter_eps > 0) {
        /* A masked load of the last values also waits for the bytes behind them. */
        const int64_t whole = smaller(bytes + CACHE_LINE - BLOCK_ALIGNMENT, PREFETCHED_OF_BLOCK);
        request_bytes(block.values, block.copy || packing->measures ? whole : 1);
        if (changes && block.copy) {
            request_bytes(block.copy, smaller(bytes, PREFETCHED_OF_BLOCK));
        }
        ComingBlock *oldest = &packing->coming[packing->requested % PREFETCHED_BLOCKS];
        if (packing->requested++ >= PREFETCHED_BLOCKS) {
            read_block(packing, oldest);
        }
        *oldest = block;
    }
}

static void pack_share(int share, int shares, const PanelExchange *panels, const SparseStep *step,
                       Payload payload, char *const *messages) {
    const SparseSchedule *schedule = panels->schedule;
    ComingBlock coming[PREFETCHED_BLOCKS];
    Packing packing = {*schedule->product,
                       panels->input,
                       payload,
                       messages,
                       schedule->survey->census.element_bytes,
                       schedule->c->blockings[panels->input].locals,
                       schedule->places,
                       counts_of_thread(panels->counts, share),
                       .coming = coming};
    route_blocks(schedule, panels->input, step, share, shares, pack_block, &packing);
    for (uint64_t i = 0; i < packing.requested && i < PREFETCHED_BLOCKS; i++) {
        read_block(&packing, &coming[i]);
    }
}

/* One pass over the rank's blocks in the step's windows fills these messages, one after another.
 * Each thread's share starts in a message where those before it end. */
static void pack(const PanelExchange *panels, const SparseStep *step, Loads loads, char *buffer,
                 Payload payload) {
    weft_context *context = panels->schedule->product->context;
    const int threads = panels->schedule->survey->threads[panels->input];
    weft_event event = meter_start(WEFT_EVENT_PACK);
    char **messages = memset(context->contents, 0, sizeof(char *) * (size_t)context->comm.ranks);
    if (threads > 1) {
        counts_by_thread(panels->counts, panels->input, step);
    }
    for (const Load *load = loads.begin; load < loads.end; load++) {
        messages[load->peer] = buffer;
        buffer += packed_bytes(load, payload);
        BlockCount cursor = {0, header_bytes(load->blocks), 0};
        for (int thread = 0; thread < threads; thread++) {
            BlockCount *own = &counts_of_thread(panels->counts, thread)[load->peer];
            const BlockCount next = {
                cursor.blocks + own->blocks,
                cursor.bytes + (payload == CHANGED_VALUES ? own->changed_bytes : own->bytes), 0};
            *own = cursor;
            cursor = next;
        }
    }
    EACH_SHARE(context, threads, pack_share, panels, step, payload, messages);
    meter_stop(&context->meter, &event);
}

/* ---- Indexing: a counting sort, in which each thread takes the headers of some rows ---- */

/* With `places`, puts each block at its row's cursor; without, counts the rows, and finds the least
 * norm. */
static inline __attribute__((always_inline)) void
visit_headers(int share, int shares, PanelExchange *panels, Scope scope, bool places) {
    const int input = panels->input;
    const SparsePanel panel = panels->panel;
    const Loads loads = panels->loads;
    const IndexSet own = panels->schedule->own[input];
    const int first_free = scope.first[input];
    const Range rows = share_of(panel.row_count, share, shares);
    float least = FLT_MAX;
    for (const Load *load = loads.begin; load < loads.end; load++) {
        const BlockHeader *headers = (const BlockHeader *)panels->messages[load - loads.begin];
        for (const BlockHeader *header = headers, *end = header + load->blocks; header < end;
             header++) {
            const int free = index_set_number(&own, header->free) - first_free;
            const int summed = header->summed - scope.first[SUMMED];
            const int row = input == INPUT_A ? free : summed;
            least = fabsf(header->norm) < least ? fabsf(header->norm) : least;
            if (row < rows.begin || row >= rows.end) {
                continue;
            }
            if (places) {
                // NOLINTNEXTLINE(performance-no-int-to-ptr): a block may lie outside its message
                char *values = (char *)((intptr_t)headers + header->offset);
                panel.blocks[panel.starts[row + 1]++] =
                    (Block){input == INPUT_A ? summed : free, {header->norm}, values};
            } else {
                panel.starts[row + 2]++;
            }
        }
    }
    if (!places && share == 0) {
        panels->panel.least_norm = least;
    }
}

static void merge_messages(int share, int shares, const PanelExchange *panels) {
    const SparsePanel *panel = &panels->panel;
    const Range rows = share_of(panel->row_count, share, shares);
    for (const int *start = panel->starts + rows.begin; start < panel->starts + rows.end; start++) {
        blocks_merge_runs(panel->blocks + *start, start[1] - *start, panels->spare + *start);
    }
}

static void index_panel(PanelExchange *panels, const SparseStep *step) {
    weft_context *context = panels->schedule->product->context;
    weft_event event = meter_start(WEFT_EVENT_UNPACK);
    const Scope scope = sparse_scope(panels->schedule, step);
    SparsePanel *panel = &panels->panel;
    panel->row_count = scope.count[panels->input == INPUT_A ? ROWS : SUMMED];
    panel->bytes = 0;
    int64_t blocks = 0;
    for (const Load *load = panels->loads.begin; load < panels->loads.end; load++) {
        blocks += load->blocks;
        panel->bytes += load->bytes;
    }
    const int shares = threads_for_blocks(context, blocks, 0);
    memset(panel->starts, 0, sizeof(int) * ((size_t)panel->row_count + 2));
    EACH_SHARE(context, shares, visit_headers, panels, scope, false);
    for (int row = 0; row < panel->row_count; row++) {
        panel->starts[row + 2] += panel->starts[row + 1];
    }
    EACH_SHARE(context, shares, visit_headers, panels, scope, true);
    if (needs_merge(panels, panels->loads.end - panels->loads.begin)) {
        EACH_SHARE(context, shares, merge_messages, panels);
    }
    meter_stop(&context->meter, &event);
}

/* ---- Steps ---- */

/* The pass for C's pattern needs only headers. But a panel that serves all steps travels once. */
static Payload payload_in(const PanelExchange *panels, const SparseStep *step) {
    return step->has_values || has_one_round(panels) ? COPIED_VALUES : NO_VALUES;
}

/* Above 0, and equal for steps that have the same panel. */
static int64_t panel_number(const PanelExchange *panels, const SparseStep *step) {
    return 2L * counts_round(panels->counts, panels->input, step) + 1 +
           (payload_in(panels, step) == COPIED_VALUES);
}

/* Without the rank's own message, which comes last. */
static Loads of_others(const PanelExchange *panels, Loads loads) {
    const int rank = panels->schedule->product->context->comm.rank;
    loads.end -= loads.begin < loads.end && loads.end[-1].peer == rank;
    return loads;
}

void panels_start(PanelExchange *panels, const SparseStep *step) {
    if (panels->started == panel_number(panels, step)) {
        return;
    }
    panels->started = panel_number(panels, step);
    const int round = counts_round(panels->counts, panels->input, step);
    const Payload payload = payload_in(panels, step);
    const Loads going = of_others(panels, counts_loads(&panels->counts->sent, round));
    int64_t bytes = 0;
    for (const Load *load = going.begin; load < going.end; load++) {
        bytes += packed_bytes(load, payload);
    }
    if (bytes > 0) {
        char *next = pipeline_claim(&panels->pipeline, bytes);
        pack(panels, step, going, next, payload);
        for (const Load *load = going.begin; load < going.end; load++) {
            pipeline_send(&panels->pipeline, load->peer, next, packed_bytes(load, payload));
            next += packed_bytes(load, payload);
        }
    }
    const Loads coming = of_others(panels, counts_loads(&panels->counts->received, round));
    for (const Load *load = coming.begin; load < coming.end; load++) {
        pipeline_expect(&panels->pipeline, load->peer, packed_bytes(load, payload), FIRST_HOP);
    }
    pipeline_start(&panels->pipeline);
}

void panels_take(PanelExchange *panels, const SparseStep *step) {
    if (panels->taken == panel_number(panels, step)) {
        return;
    }
    panels->taken = panel_number(panels, step);
    panels->loads =
        counts_loads(&panels->counts->received, counts_round(panels->counts, panels->input, step));
    const Loads others = of_others(panels, panels->loads);
    if (others.end < panels->loads.end) {
        pack(panels, step, (Loads){others.end, panels->loads.end}, panels->own_message,
             payload_in(panels, step) == COPIED_VALUES ? CHANGED_VALUES : VALUES_IN_PLACE);
        panels->messages[others.end - others.begin] = panels->own_message;
    }
    for (int index = 0; index < others.end - others.begin; index++) {
        panels->messages[index] = pipeline_take(&panels->pipeline);
    }
    index_panel(panels, step);
}

void panels_return(PanelExchange *panels) {
    if (panels->taken != 0 && panels->pipeline.started > panels->pipeline.finished + 1) {
        pipeline_finish(&panels->pipeline);
        panels->taken = 0;
    }
}

void panels_close(PanelExchange *panels) {
    pipeline_finish(&panels->pipeline);
    channel_drain(panels->pipeline.state, &panels->pipeline.channel);
}
