#include "dense/run/transfer.h"

#include "base/element.h"
#include "base/integers.h"
#include "base/memory.h"
#include "dense/plan/tuning.h"

#include <assert.h>

void transfer_open(Transfer *transfer, weft_context *context, int lane,
                   const Redistribution *redistribution, weft_type type, bool transpose,
                   const Boxes *boxes, char **memory) {
    *transfer = (Transfer){.context = context,
                           .channel = {&context->comm, &context->workspace, &context->meter, lane},
                           .lane = &context->lanes[lane],
                           .redistribution = *redistribution,
                           .type = type,
                           .transpose = transpose,
                           .boxes = *boxes,
                           .memory = *memory,
                           .outbox = -1,
                           .outbox_used = -1};
    if (boxes_bytes(boxes) > 0) {
        *memory += boxes_bytes(boxes);
    }
}

static int64_t message_bytes(const Transfer *transfer, const Message *message) {
    return message_elements(message) * elements[transfer->type].bytes;
}

static bool is_own(const Transfer *transfer, const Message *message) {
    return message->peer == transfer->context->comm.rank;
}

/* A message has no gaps, and is already turned the way its target is. */
static Place message_place(const Transfer *transfer, const Message *message, const void *data) {
    return (Place){(char *)data, message->overlaps[transfer->transpose ? COLUMNS : ROWS].count,
                   .numberings = {{.packed = true}, {.packed = true}}};
}

bool message_locate(const Redistribution *redistribution, const Message *message, Side side,
                    weft_type type, const Place *whole, Place *place) {
    int64_t corner[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        Axis axes[2];
        redistribution_axes(redistribution, d, axes);
        corner[d] = overlap_consecutive_from(axes, &message->overlaps[d], side);
        if (corner[d] < 0) {
            return false;
        }
        corner[d] -= whole->numberings[d].origin;
    }
    const int64_t offset = corner[ROWS] + corner[COLUMNS] * whole->stride;
    *place = (Place){.data = whole->data + offset * elements[type].bytes,
                     .stride = whole->stride,
                     .buffer = whole->buffer};
    return true;
}

/* Outboxes take turns only when one is needed. Rounds that send nothing then leave the receivers
 * more time, and ranks do not march in lockstep. */
char *transfer_stage(Transfer *transfer, int64_t bytes) {
    if (transfer->outbox_used < 0) {
        transfer->outbox = (transfer->outbox + 1) % transfer->boxes.slots;
        transfer->outbox_used = 0;
        exchange_wait_all(&transfer->channel, &transfer->lane->sends[transfer->outbox]);
    }
    const int64_t offset = transfer->outbox * transfer->boxes.outbox + transfer->outbox_used;
    transfer->outbox_used += bytes;
    assert(transfer->outbox_used <= transfer->boxes.outbox);
    return transfer->memory + offset;
}

static int list_messages(const Transfer *transfer, const Round *round, Side side,
                         Message *messages) {
    const weft_context *context = transfer->context;
    return redistribution_messages(&transfer->redistribution, round, side, context->comm.rank,
                                   context->comm.ranks, messages, context->scratch);
}

static int post_receives(Transfer *transfer, const Round *round, int slot) {
    const Boxes *boxes = &transfer->boxes;
    Batch *batch = &transfer->lane->receives[slot];
    exchange_wait_all(&transfer->channel, batch);
    Message *messages = transfer->lane->incoming[slot];
    const int count = list_messages(transfer, round, TARGET, messages);
    char *inbox = transfer->memory + boxes->slots * boxes->outbox + slot * boxes->inbox;
    int64_t used = 0;
    for (const Message *message = messages; message < messages + count; message++) {
        if (!is_own(transfer, message)) {
            const int64_t bytes = message_bytes(transfer, message);
            assert(used + bytes <= boxes->inbox);
            exchange_receive(&transfer->channel, batch, message->peer, inbox + used, bytes);
            used += bytes;
        }
    }
    return count;
}

/* The message for an outgoing message: a part of the staged source, or a pack. */
static const void *pack(Transfer *transfer, const Message *message, const Place *source,
                        bool is_staged) {
    Place place;
    if (is_staged && message->overlaps[ROWS].count == source->stride &&
        message_locate(&transfer->redistribution, message, SOURCE, transfer->type, source,
                       &place)) {
        return place.data;
    }
    place = message_place(transfer, message,
                          transfer_stage(transfer, message_bytes(transfer, message)));
    /* The outbox was last read by another core. Taking its lines back from a distant cache costs
     * more than writing past the caches, and the reader is then served by memory. But MPI copies
     * a short message at once. */
    const Update streamed = {.alpha = weft_real(1),
                             .stream = message_bytes(transfer, message) > EAGER_BYTES};
    local_copy(transfer->context, transfer->type, &transfer->redistribution, message, source,
               &place, transfer->transpose, &streamed);
    return place.data;
}

static void post_sends(Transfer *transfer, const Round *round, const Place *source) {
    weft_context *context = transfer->context;
    const bool is_staged = transfer->outbox_used >= 0;
    const int count = list_messages(transfer, round, SOURCE, context->outgoing);
    for (int content = 0; content < count; content++) {
        context->packed[content] = NULL;
    }
    for (const Message *message = context->outgoing; message < context->outgoing + count;
         message++) {
        if (!is_own(transfer, message)) {
            const void **packed = &context->packed[message->content];
            *packed = *packed ? *packed : pack(transfer, message, source, is_staged);
            exchange_send(&transfer->channel, &transfer->lane->sends[transfer->outbox],
                          message->peer, *packed, message_bytes(transfer, message));
        }
    }
}

void transfer_start(Transfer *transfer, const Round *round, const Place *source) {
    assert(transfer->started - transfer->finished < SLOTS);
    const int slot = (int)(transfer->started++ % SLOTS);
    Pending *pending = &transfer->pending[slot];
    pending->source = *source;
    if (transfer->boxes.is_local) {
        pending->messages = redistribution_own_message(&transfer->redistribution, round,
                                                       transfer->context->comm.rank,
                                                       transfer->lane->incoming[slot]);
    } else {
        pending->messages = post_receives(transfer, round, slot);
        post_sends(transfer, round, source);
        pending->uses_network =
            transfer->lane->receives[slot].uses_network ||
            (transfer->outbox_used >= 0 && transfer->lane->sends[transfer->outbox].uses_network);
    }
    transfer->outbox_used = -1;
}

/* Unpacking needs no transposition, but the redistribution's dimensions are still the source's. */
static void unpack(const Transfer *transfer, const Message *message, const void *data,
                   const Place *target, const Update *update) {
    const Place packed = message_place(transfer, message, data);
    Redistribution redistribution = transfer->redistribution;
    Message turned = *message;
    if (transfer->transpose) {
        redistribution.sides[SOURCE] = distribution_transposed(&redistribution.sides[SOURCE]);
        redistribution.sides[TARGET] = distribution_transposed(&redistribution.sides[TARGET]);
        turned.overlaps[ROWS] = message->overlaps[COLUMNS];
        turned.overlaps[COLUMNS] = message->overlaps[ROWS];
    }
    local_copy(transfer->context, transfer->type, &redistribution, &turned, &packed, target, false,
               update);
}

void transfer_finish(Transfer *transfer, const Place *target, const Update *update) {
    const int slot = (int)(transfer->finished++ % SLOTS);
    const Pending *pending = &transfer->pending[slot];
    Batch *batch = &transfer->lane->receives[slot];
    const Message *messages = transfer->lane->incoming[slot];
    int received = 0;
    for (const Message *message = messages; message < messages + pending->messages; message++) {
        if (!is_own(transfer, message)) {
            const void *data = exchange_wait(&transfer->channel, batch, received++);
            unpack(transfer, message, data, target, update);
            exchange_release(&transfer->channel, batch, received);
        } else if (pending->source.data) {
            local_copy(transfer->context, transfer->type, &transfer->redistribution, message,
                       &pending->source, target, transfer->transpose, update);
        }
    }
}

bool transfer_borrow(Transfer *transfer, Place *place) {
    const int slot = (int)(transfer->finished % SLOTS);
    const Pending *pending = &transfer->pending[slot];
    const Message *message = transfer->lane->incoming[slot];
    if (pending->messages != 1) {
        return false;
    }
    if (!is_own(transfer, message)) {
        const void *data = exchange_wait(&transfer->channel, &transfer->lane->receives[slot], 0);
        *place = message_place(transfer, message, data);
    } else if (!message_locate(&transfer->redistribution, message, SOURCE, transfer->type,
                               &pending->source, place)) {
        return false;
    }
    transfer->finished++;
    return true;
}

void transfer_return(Transfer *transfer) {
    Batch *batch = &transfer->lane->receives[(transfer->finished - 1) % SLOTS];
    exchange_release(&transfer->channel, batch, batch->count);
}

bool transfer_awaits_network(const Transfer *transfer) {
    return transfer->started > transfer->finished &&
           transfer->pending[transfer->finished % SLOTS].uses_network;
}

void transfer_progress(Transfer *transfer) {
    lane_progress(transfer->lane);
}

void transfer_close(Transfer *transfer) {
    for (int slot = 0; slot < SLOTS; slot++) {
        exchange_wait_all(&transfer->channel, &transfer->lane->receives[slot]);
        exchange_wait_sent(&transfer->channel, &transfer->lane->sends[slot]);
    }
}
