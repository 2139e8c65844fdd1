#include "dense/run/transfer.h"

#include "base/element.h"
#include "dense/plan/tuning.h"

#include <stdlib.h>

void transfer_open(Transfer *transfer, weft_context *context, int number,
                   const Redistribution *redistribution, weft_type type, bool transpose,
                   const MessageBuffers *buffers, char **memory) {
    Channel channel = context_channel(context, number);
    channel.copied_bytes = COPIED_BYTES;
    *transfer =
        (Transfer){context, pipeline_open(channel, &context->channels[number], buffers, memory),
                   *redistribution, type, .transpose = transpose};
    for (int slot = 0; slot < MOST_SLOTS; slot++) {
        transfer->pending[slot].messages = context->incoming[number][slot];
    }
}

static int64_t message_bytes(const Transfer *transfer, const Message *message) {
    return message->size * elements[transfer->type].bytes;
}

static bool is_own(const Transfer *transfer, const Message *message) {
    return message->peer == transfer->context->comm.rank;
}

static Place message_place(const Transfer *transfer, const Message *message, const void *data) {
    return (Place){(char *)data,
                   message->overlaps[ROWS].count,
                   {{.packed = true}, {.packed = true}},
                   transfer_buffer(transfer)};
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

static int list_messages(const Transfer *transfer, const Round *round, Side side,
                         Message *messages) {
    const weft_context *context = transfer->context;
    return redistribution_messages(&transfer->redistribution, round, side, context->comm.rank,
                                   context->comm.ranks, messages, context->scratch);
}

static BroadcastGroup *group_of(const Transfer *transfer, const Round *round,
                                const Message *message) {
    BroadcastGroup *group = &transfer->context->group;
    group->nodes = context_nodes(transfer->context);
    redistribution_group(&transfer->redistribution, round, message, group);
    return group;
}

/* All of a rank's messages have one group, and all in it put them in this order. */
static void expect_broadcasts(Transfer *transfer, const Round *round, Message *messages,
                              int count) {
    const Communicator *comm = &transfer->context->comm;
    const Spread spread = transfer->redistribution.spread;
    const BroadcastGroup *group = group_of(transfer, round, messages);
    int hops = 0;
    for (Message *message = messages; message < messages + count; message++) {
        const Broadcast broadcast = broadcast_from(message->peer, group, spread);
        broadcast_parent(&broadcast, comm->rank, &hops);
        message->order = (int64_t)hops * comm->ranks + message->peer;
    }
    messages_sort(messages, count);
    for (const Message *message = messages + is_own(transfer, messages); message < messages + count;
         message++) {
        const Broadcast broadcast = broadcast_from(message->peer, group, spread);
        const int parent = broadcast_parent(&broadcast, comm->rank, &hops);
        pipeline_expect(&transfer->pipeline, parent, message_bytes(transfer, message), hops);
        int *children = transfer->context->children;
        for (int i = 0, end = broadcast_children(&broadcast, comm->rank, children); i < end; i++) {
            pipeline_pass_on(&transfer->pipeline, children[i]);
        }
    }
}

static void expect(Transfer *transfer, const Round *round, Message *messages, int count) {
    if (transfer->redistribution.spread != TO_EACH_RANK && count > 0) {
        expect_broadcasts(transfer, round, messages, count);
        return;
    }
    for (const Message *message = messages; message < messages + count; message++) {
        if (!is_own(transfer, message)) {
            pipeline_expect(&transfer->pipeline, message->peer, message_bytes(transfer, message),
                            FIRST_HOP);
        }
    }
}

/* Messages that are packed or unpacked together. */
typedef struct {
    const Transfer *transfer;
    const Packed *messages;
    int group; /* so many make one copy */
    const Place *source, *target;
    const Update *update;
} Copies;

/* The send buffer was last read by another core. Taking its lines back from a distant cache costs
 * more than writing past the caches, and the reader is then served by memory. But MPI copies a
 * short message at once. */
static bool is_streamed(const Transfer *transfer, const Message *message) {
    const Hardware *hardware = &transfer->context->hardware;
    return !is_own(transfer, message) &&
           message_bytes(transfer, message) >
               (hardware->has_near_cores ? hardware_cached_bytes(hardware) / 4 : EAGER_BYTES);
}

static LocalCopy describe_pack(const void *user, int index) {
    const Copies *copies = user;
    const Packed *packed = &copies->messages[index];
    return (LocalCopy){packed->message, *copies->source,
                       message_place(copies->transfer, packed->message, packed->data),
                       .update = {.alpha = weft_real(1),
                                  .stream = is_streamed(copies->transfer, packed->message)}};
}

/* Gives each content its place in the send buffer. */
static void pack(Transfer *transfer, const Message *messages, int count, Pending *pending) {
    weft_context *context = transfer->context;
    const Place *source = &pending->source;
    int packs = 0;
    for (int content = 0; content < count; content++) {
        context->contents[content] = NULL;
    }
    for (const Message *message = messages; message < messages + count; message++) {
        char **data = &context->contents[message->content];
        if (is_own(transfer, message) && !transfer->merges) {
            continue;
        }
        if (!*data) {
            *data = pipeline_claim(&transfer->pipeline, message_bytes(transfer, message));
            context->copied[packs++] = (Packed){message, *data};
        }
        pending->own_data = is_own(transfer, message) ? *data : pending->own_data;
    }
    local_copy_all(context, transfer->type, &transfer->redistribution, packs, describe_pack,
                   &(Copies){transfer, context->copied, .source = source});
}

static void send(Transfer *transfer, const Round *round, const Message *message) {
    weft_context *context = transfer->context;
    char **data = &context->contents[message->content];
    const Spread spread = transfer->redistribution.spread;
    if (spread == TO_EACH_RANK) {
        pipeline_send(&transfer->pipeline, message->peer, *data, message_bytes(transfer, message));
    } else if (*data) {
        const Broadcast broadcast =
            broadcast_from(context->comm.rank, group_of(transfer, round, message), spread);
        const int count = broadcast_children(&broadcast, context->comm.rank, context->children);
        for (int i = 0; i < count; i++) {
            pipeline_send(&transfer->pipeline, context->children[i], *data,
                          message_bytes(transfer, message));
        }
        *data = NULL; /* all who need it are served */
    }
}

void transfer_start(Transfer *transfer, const Round *round, const Place *source) {
    Pending *pending =
        &transfer->pending[pipeline_slot(&transfer->pipeline, transfer->pipeline.started)];
    pending->source = *source;
    pending->own_data = NULL;
    if (buffers_are_local(&transfer->pipeline.buffers)) {
        pending->count = redistribution_own_message(
            &transfer->redistribution, round, transfer->context->comm.rank, pending->messages);
    } else {
        Message *outgoing = transfer->context->outgoing;
        const int count = list_messages(transfer, round, SOURCE, outgoing);
        pack(transfer, outgoing, count, pending);
        for (const Message *message = outgoing; message < outgoing + count; message++) {
            if (!is_own(transfer, message)) {
                send(transfer, round, message);
            }
        }
        pending->count = list_messages(transfer, round, TARGET, pending->messages);
        expect(transfer, round, pending->messages, pending->count);
    }
    pipeline_start(&transfer->pipeline);
}

static const Pending *oldest(const Transfer *transfer) {
    return &transfer->pending[pipeline_slot(&transfer->pipeline, transfer->pipeline.finished)];
}

static LocalCopy describe_arrival(const void *user, int index) {
    const Copies *copies = user;
    const Packed *packed = &copies->messages[(int64_t)index * copies->group];
    return (LocalCopy){packed->message,
                       packed->data ? message_place(copies->transfer, packed->message, packed->data)
                                    : *copies->source,
                       *copies->target,
                       copies->transfer->transpose,
                       *copies->update,
                       copies->group > 1 ? copies->group : 0,
                       packed};
}

static int compare_rows(const void *a, const void *b) {
    const Message *first = ((const Packed *)a)->message;
    const Message *second = ((const Packed *)b)->message;
    const int order = first->overlaps[ROWS].parts[SOURCE] - second->overlaps[ROWS].parts[SOURCE];
    return order != 0 ? order : first->peer - second->peer;
}

/* Sorts messages into groups with the same rows, and gives the size that all groups have. */
static int group_by_rows(Packed *messages, int count) {
    qsort(messages, (size_t)count, sizeof *messages, compare_rows);
    const int part = messages->message->overlaps[ROWS].parts[SOURCE];
    int size = 1;
    while (size < count && messages[size].message->overlaps[ROWS].parts[SOURCE] == part) {
        size++;
    }
    return size;
}

static void unpack(Transfer *transfer, int count, const Place *source, const Place *target,
                   const Update *update) {
    weft_context *context = transfer->context;
    const int group = transfer->merges && count > 0 ? group_by_rows(context->copied, count) : 1;
    local_copy_all(context, transfer->type, &transfer->redistribution, count / group,
                   describe_arrival,
                   &(Copies){transfer, context->copied, group, source, target, update});
    pipeline_release(&transfer->pipeline);
}

/* One thread places each message as it arrives, unless they merge. Several wait for all and share
 * them out, but for sums, which meet in the target. */
void transfer_finish(Transfer *transfer, const Place *target, const Update *update) {
    weft_context *context = transfer->context;
    const Pending *pending = oldest(transfer);
    const bool takes_all =
        transfer->merges || (context->backend.threads > 1 && !transfer->redistribution.sums);
    for (int next = 0, waiting = 0; next < pending->count;) {
        const Message *message = &pending->messages[next++];
        if (!is_own(transfer, message)) {
            context->copied[waiting++] =
                (Packed){message, (char *)pipeline_take(&transfer->pipeline)};
        } else if (pending->source.data) {
            context->copied[waiting++] = (Packed){message, pending->own_data};
        }
        if (!takes_all || next == pending->count) {
            unpack(transfer, waiting, &pending->source, target, update);
            waiting = 0;
        }
    }
    pipeline_finish(&transfer->pipeline);
}

bool transfer_borrow(Transfer *transfer, Place *place) {
    const Pending *pending = oldest(transfer);
    const Message *message = pending->messages;
    transfer->is_borrowed = pending->count == 1;
    if (transfer->is_borrowed && !is_own(transfer, message)) {
        *place = message_place(transfer, message, pipeline_take(&transfer->pipeline));
    } else if (transfer->is_borrowed) {
        transfer->is_borrowed = message_locate(&transfer->redistribution, message, SOURCE,
                                               transfer->type, &pending->source, place);
    }
    return transfer->is_borrowed;
}

void transfer_return(Transfer *transfer) {
    if (transfer->is_borrowed) {
        pipeline_finish(&transfer->pipeline);
    }
}
