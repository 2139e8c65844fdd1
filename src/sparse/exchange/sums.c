#include "sparse/exchange/sums.h"

#include <stdlib.h>
#include <string.h>

enum { SUMS_CHANNEL = 2 };

/* A message is a list of these, each followed by its block's values if those travel. */
typedef struct {
    _Alignas(BLOCK_ALIGNMENT) int row;
    int column;
} SumHeader;

static bool takes_part(const SparseSchedule *schedule) {
    return schedule->plan.layers.count > 1 && schedule->layer >= 0;
}

void sums_lay_out(PartialSums *sums, Bump *bump) {
    const SparsePlan *plan = &sums->schedule->plan;
    if (plan->layers.count > 1) {
        const int64_t *widest = sums->schedule->widest;
        const int64_t *extents = sums->schedule->widest_extents;
        const int64_t count = saturating_product(widest[ROWS], widest[COLUMNS]);
        const double all = partial_sums_bytes(&sums->schedule->survey->census, (double)count,
                                              (double)extents[ROWS] * (double)extents[COLUMNS]);
        sums->buffers = bump_take(bump, 2, plan->buffers.sums_message_bytes);
        sums->lists = bump_take(bump, all < (double)SATURATED ? (int64_t)all : SATURATED, 1);
        sums->values = sums->lists ? (char *)(sums->lists + count) : NULL;
    }
}

typedef enum {
    RETAINED_PATTERN, /* C's, on its way to the partial sums */
    PATTERN_OF_SUMS,  /* on its way to C */
    VALUES_OF_SUMS    /* likewise */
} SumsContent;

/* What one rank of a fiber sends to another: the blocks in a window that the other holds. */
typedef struct {
    SumsContent content;
    int position[2]; /* of the receiver */
    BlockWalk walk;
    bool has_more; /* the walk stands at such a block */
} SumsStream;

static bool is_for_receiver(const SparseSchedule *schedule, const SumsStream *stream, int d) {
    const int index = walk_index(&stream->walk, d);
    return stream->content == RETAINED_PATTERN
               ? index_set_has(&schedule->survey->live[d], index)
               : schedule->product->c->blockings[d].owners[index] == stream->position[d];
}

/* A block of a retained pattern that no product reached need not go back. */
static void advance(const SparseSchedule *schedule, SumsStream *stream) {
    while ((stream->has_more = walk_next(&stream->walk)) &&
           !(is_for_receiver(schedule, stream, ROWS) &&
             is_for_receiver(schedule, stream, COLUMNS) &&
             (stream->content != VALUES_OF_SUMS || stream->walk.block->mark != BLOCK_UNSET))) {
    }
}

/* Packs as many blocks as fit a message, and returns its bytes. */
static int64_t pack(const SparseSchedule *schedule, SumsStream *stream, char *message) {
    weft_event event = meter_start(WEFT_EVENT_PACK);
    const BlockWalk *walk = &stream->walk;
    const int element_bytes =
        stream->content == VALUES_OF_SUMS ? elements[schedule->c->type].bytes : 0;
    int64_t used = 0;
    for (; stream->has_more; advance(schedule, stream)) {
        const int64_t bytes = walk_elements(walk) * element_bytes;
        const int64_t end = used + (int64_t)sizeof(SumHeader) + aligned_block_bytes(bytes);
        if (end > schedule->plan.buffers.sums_message_bytes) {
            break;
        }
        SumHeader *header = (SumHeader *)(message + used);
        *header = (SumHeader){walk_index(walk, ROWS), walk_index(walk, COLUMNS)};
        if (bytes > 0) {
            memcpy(header + 1, walk->block->values, (size_t)bytes);
        }
        used = end;
    }
    meter_stop(&schedule->product->context->meter, &event);
    return used;
}

/* Takes some blocks of one row from a message, and returns what follows them. */
static const char *unpack_blocks(PartialSums *sums, SumsContent content, const char *next,
                                 const char *end) {
    weft_sparse *target =
        content == RETAINED_PATTERN ? sums->schedule->c : sums->schedule->product->c;
    const int global_row = ((const SumHeader *)next)->row;
    const int row = target->blockings[ROWS].locals[global_row];
    int columns[SUMS_AT_ONCE];
    const char *values[SUMS_AT_ONCE];
    int count = 0;
    for (; count < SUMS_AT_ONCE && next < end && ((const SumHeader *)next)->row == global_row;
         count++) {
        columns[count] = ((const SumHeader *)next)->column;
        values[count] = next += sizeof(SumHeader);
        if (content == VALUES_OF_SUMS) {
            next += aligned_block_bytes(sparse_block_bytes(target, row, columns[count]));
        }
    }
    Block *blocks[SUMS_AT_ONCE];
    Range places;
    sums->has_failed =
        sums->has_failed || !sparse_find_or_insert(target, row, columns, count, blocks, &places) ||
        (content != PATTERN_OF_SUMS && !sparse_allocate_blocks(target, 0, row, places));
    for (int i = 0; content == VALUES_OF_SUMS && !sums->has_failed && i < count; i++) {
        const int length = (int)sparse_block_elements(target, row, columns[i]);
        const Update update = {.alpha = {1, 0}, .beta = {!block_claim(blocks[i]), 0}};
        backend_copy_block(&sums->schedule->product->context->backend, target->type,
                           &(BlockCopy){values[i], blocks[i]->values, length, length, length, 1},
                           false, &update);
    }
    return next;
}

static void unpack(PartialSums *sums, SumsContent content, const char *message, int64_t bytes) {
    weft_event event = meter_start(WEFT_EVENT_UNPACK);
    for (const char *next = message; next < message + bytes;) {
        next = unpack_blocks(sums, content, next, message + bytes);
    }
    meter_stop(&sums->schedule->product->context->meter, &event);
}

/* Sends a stream to one rank while it takes another's, a message at a time. Each is announced with
 * its size, which is negative if more follow. Ranks have different numbers of them, so each has the
 * pipeline to itself. */
static void trade(PartialSums *sums, SumsStream *stream, int receiver, int sender) {
    weft_context *context = sums->schedule->product->context;
    const int64_t room = sums->schedule->plan.buffers.sums_message_bytes;
    const Channel channel = {&context->comm, sums->workspace, &context->meter,
                             .number = SUMS_CHANNEL};
    while (receiver >= 0 || sender >= 0) {
        Pipeline pipeline =
            pipeline_open(channel, &context->channels[SUMS_CHANNEL],
                          &(MessageBuffers){room, room, 1}, &(char *){sums->buffers});
        char *message = pipeline_claim(&pipeline, room);
        const int64_t bytes = receiver >= 0 ? pack(sums->schedule, stream, message) : 0;
        const int64_t heard =
            exchange_announce(&channel, receiver, stream->has_more ? -bytes : bytes, sender);
        if (heard != 0) {
            pipeline_expect(&pipeline, sender, llabs(heard), FIRST_HOP);
        }
        if (bytes > 0) {
            pipeline_send(&pipeline, receiver, message, bytes);
        }
        pipeline_start(&pipeline);
        if (heard != 0) {
            unpack(sums, stream->content, pipeline_take(&pipeline), llabs(heard));
        }
        pipeline_finish(&pipeline);
        channel_drain(pipeline.state, &channel);
        receiver = stream->has_more ? receiver : -1;
        sender = heard < 0 ? sender : -1;
    }
}

/* The rank so many places after this one in its fiber. */
static int fiber_member(const SparseSchedule *schedule, int distance, int position[2]) {
    layers_fiber_member(&schedule->plan.layers, schedule->c->grid->position, distance, position);
    return grid_rank_at(schedule->c->grid, position[ROWS], position[COLUMNS]);
}

/* In turn s a rank sends to the one s places on, so every block gets its sums in a fixed order. */
static void exchange_in_fiber(PartialSums *sums, const SparseStep *step, SumsContent content) {
    const SparseSchedule *schedule = sums->schedule;
    const int layers = schedule->plan.layers.count;
    SparseView view =
        view_of_positions(content == RETAINED_PATTERN ? schedule->product->c : schedule->c);
    for (int d = ROWS; d <= COLUMNS; d++) {
        view = view_part(view, d, sparse_window(schedule, d, step->windows[d]));
    }
    for (int turn = 0; turn < layers; turn++) {
        SumsStream stream = {content, .walk = walk_start(view)};
        const int receiver = fiber_member(schedule, turn, stream.position);
        advance(schedule, &stream);
        if (turn > 0) {
            trade(sums, &stream, receiver, fiber_member(schedule, layers - turn, (int[2]){0}));
        }
        while (stream.has_more) {
            unpack(sums, content, sums->buffers, pack(schedule, &stream, sums->buffers));
        }
    }
}

void sums_begin(PartialSums *sums, const SparseStep *step) {
    const SparseSchedule *schedule = sums->schedule;
    if (!takes_part(schedule)) {
        return;
    }
    const Scope scope = sparse_scope(schedule, step);
    const IndexSet *own = &schedule->own[ROWS];
    const int64_t width = scope.count[COLUMNS];
    int64_t local = index_set_member(own, scope.first[ROWS]);
    for (int row = 0; row < scope.count[ROWS]; row++) {
        schedule->c->rows[local] = (BlockRow){sums->lists + row * width, 0, (int)width};
        local = bits_next(own->words, local + 1, own->range);
    }
    schedule->c->arena = arena_borrow(sums->values);
    if (schedule->product->retains_sparsity) {
        exchange_in_fiber(sums, step, RETAINED_PATTERN);
    }
}

void sums_reduce(PartialSums *sums, const SparseStep *step) {
    if (takes_part(sums->schedule)) {
        exchange_in_fiber(sums, step, step->has_values ? VALUES_OF_SUMS : PATTERN_OF_SUMS);
        weft_sparse_clear(sums->schedule->c);
    }
}
