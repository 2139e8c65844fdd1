#include "dense/transfer.h"

#include "base/element.h"
#include "base/integers.h"
#include "base/memory.h"
#include "dense/tuning.h"

#include <assert.h>

static int64_t box_bytes(const Route *route, Side side, weft_type type) {
    return round_up(saturating_product(route_most_elements(route, side), elements[type].bytes),
                    CACHE_LINE);
}

Boxes boxes_for(const Route *route, weft_type type, int64_t legs, bool is_local,
                int64_t staged_bytes) {
    return (Boxes){.outbox = round_up(staged_bytes, CACHE_LINE) +
                             (is_local ? 0 : box_bytes(route, SOURCE, type)),
                   .inbox = is_local ? 0 : box_bytes(route, TARGET, type),
                   .slots = (int)smaller(legs, SLOTS),
                   .is_local = is_local};
}

int64_t boxes_bytes(const Boxes *boxes) {
    const int64_t bytes = boxes->slots * (boxes->outbox + boxes->inbox);
    /* Still in proportion, so that a planner sees which way is down. */
    return larger(boxes->outbox, boxes->inbox) > EXCHANGE_MOST_BYTES ? SATURATED + bytes : bytes;
}

void transfer_open(Transfer *transfer, weft_context *context, int lane, const Route *route,
                   weft_type type, bool transpose, const Boxes *boxes, char **memory) {
    *transfer = (Transfer){.context = context,
                           .channel = {&context->team, &context->workspace, &context->meter, lane},
                           .lane = &context->lanes[lane],
                           .route = *route,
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

static int64_t parcel_bytes(const Transfer *transfer, const Parcel *parcel) {
    return parcel_elements(parcel) * elements[transfer->type].bytes;
}

static bool is_own(const Transfer *transfer, const Parcel *parcel) {
    return parcel->peer == transfer->context->team.rank;
}

/* A message has no gaps, and is already turned the way its target is. */
static Place message_place(const Transfer *transfer, const Parcel *parcel, const void *data) {
    return (Place){(char *)data, parcel->overlaps[transfer->transpose ? COLUMNS : ROWS].count,
                   .numberings = {{.packed = true}, {.packed = true}}};
}

bool parcel_locate(const Route *route, const Parcel *parcel, Side side, weft_type type,
                   const Place *whole, Place *place) {
    int64_t corner[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        Axis axes[2];
        route_axes(route, d, axes);
        corner[d] = overlap_consecutive_from(axes, &parcel->overlaps[d], side);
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

/* Outboxes take turns only when one is needed. Legs that send nothing then leave the receivers more
 * time, and ranks do not march in lockstep. */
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

static int list_parcels(const Transfer *transfer, const Leg *leg, Side side, Parcel *parcels) {
    const weft_context *context = transfer->context;
    return route_parcels(&transfer->route, leg, side, context->team.rank, context->team.ranks,
                         parcels, context->scratch);
}

static int post_receives(Transfer *transfer, const Leg *leg, int slot) {
    const Boxes *boxes = &transfer->boxes;
    Batch *batch = &transfer->lane->receives[slot];
    exchange_wait_all(&transfer->channel, batch);
    Parcel *parcels = transfer->lane->incoming[slot];
    const int count = list_parcels(transfer, leg, TARGET, parcels);
    char *inbox = transfer->memory + boxes->slots * boxes->outbox + slot * boxes->inbox;
    int64_t used = 0;
    for (const Parcel *parcel = parcels; parcel < parcels + count; parcel++) {
        if (!is_own(transfer, parcel)) {
            const int64_t bytes = parcel_bytes(transfer, parcel);
            assert(used + bytes <= boxes->inbox);
            exchange_receive(&transfer->channel, batch, parcel->peer, inbox + used, bytes);
            used += bytes;
        }
    }
    return count;
}

/* The message for an outgoing parcel: a part of the staged source, or a pack. */
static const void *pack(Transfer *transfer, const Parcel *parcel, const Place *source,
                        bool is_staged) {
    Place place;
    if (is_staged && parcel->overlaps[ROWS].count == source->stride &&
        parcel_locate(&transfer->route, parcel, SOURCE, transfer->type, source, &place)) {
        return place.data;
    }
    place =
        message_place(transfer, parcel, transfer_stage(transfer, parcel_bytes(transfer, parcel)));
    /* The outbox was last read by another core. Taking its lines back from a distant cache costs
     * more than writing past the caches, and the reader is then served by memory. But MPI copies
     * a short message at once. */
    const Update streamed = {.alpha = weft_real(1),
                             .stream = parcel_bytes(transfer, parcel) > EAGER_BYTES};
    local_copy(transfer->context, transfer->type, &transfer->route, parcel, source, &place,
               transfer->transpose, &streamed);
    return place.data;
}

static void post_sends(Transfer *transfer, const Leg *leg, const Place *source) {
    weft_context *context = transfer->context;
    const bool is_staged = transfer->outbox_used >= 0;
    const int count = list_parcels(transfer, leg, SOURCE, context->outgoing);
    for (int content = 0; content < count; content++) {
        context->packed[content] = NULL;
    }
    for (const Parcel *parcel = context->outgoing; parcel < context->outgoing + count; parcel++) {
        if (!is_own(transfer, parcel)) {
            const void **message = &context->packed[parcel->content];
            *message = *message ? *message : pack(transfer, parcel, source, is_staged);
            exchange_send(&transfer->channel, &transfer->lane->sends[transfer->outbox],
                          parcel->peer, *message, parcel_bytes(transfer, parcel));
        }
    }
}

void transfer_start(Transfer *transfer, const Leg *leg, const Place *source) {
    assert(transfer->started - transfer->finished < SLOTS);
    const int slot = (int)(transfer->started++ % SLOTS);
    Pending *pending = &transfer->pending[slot];
    pending->source = *source;
    if (transfer->boxes.is_local) {
        pending->parcels = route_own_parcel(&transfer->route, leg, transfer->context->team.rank,
                                            transfer->lane->incoming[slot]);
    } else {
        pending->parcels = post_receives(transfer, leg, slot);
        post_sends(transfer, leg, source);
        pending->uses_network =
            transfer->lane->receives[slot].uses_network ||
            (transfer->outbox_used >= 0 && transfer->lane->sends[transfer->outbox].uses_network);
    }
    transfer->outbox_used = -1;
}

/* Unpacking needs no transposition, but the route's dimensions are still the source's. */
static void unpack(const Transfer *transfer, const Parcel *parcel, const void *data,
                   const Place *target, const Update *update) {
    const Place message = message_place(transfer, parcel, data);
    Route route = transfer->route;
    Parcel turned = *parcel;
    if (transfer->transpose) {
        route.sides[SOURCE] = distribution_transposed(&route.sides[SOURCE]);
        route.sides[TARGET] = distribution_transposed(&route.sides[TARGET]);
        turned.overlaps[ROWS] = parcel->overlaps[COLUMNS];
        turned.overlaps[COLUMNS] = parcel->overlaps[ROWS];
    }
    local_copy(transfer->context, transfer->type, &route, &turned, &message, target, false, update);
}

void transfer_finish(Transfer *transfer, const Place *target, const Update *update) {
    const int slot = (int)(transfer->finished++ % SLOTS);
    const Pending *pending = &transfer->pending[slot];
    Batch *batch = &transfer->lane->receives[slot];
    const Parcel *parcels = transfer->lane->incoming[slot];
    int received = 0;
    for (const Parcel *parcel = parcels; parcel < parcels + pending->parcels; parcel++) {
        if (!is_own(transfer, parcel)) {
            const void *data = exchange_wait(&transfer->channel, batch, received++);
            unpack(transfer, parcel, data, target, update);
            exchange_release(&transfer->channel, batch, received);
        } else if (pending->source.data) {
            local_copy(transfer->context, transfer->type, &transfer->route, parcel,
                       &pending->source, target, transfer->transpose, update);
        }
    }
}

bool transfer_borrow(Transfer *transfer, Place *place) {
    const int slot = (int)(transfer->finished % SLOTS);
    const Pending *pending = &transfer->pending[slot];
    const Parcel *parcel = transfer->lane->incoming[slot];
    if (pending->parcels != 1) {
        return false;
    }
    if (!is_own(transfer, parcel)) {
        const void *data = exchange_wait(&transfer->channel, &transfer->lane->receives[slot], 0);
        *place = message_place(transfer, parcel, data);
    } else if (!parcel_locate(&transfer->route, parcel, SOURCE, transfer->type, &pending->source,
                              place)) {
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
