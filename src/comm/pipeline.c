#include "comm/pipeline.h"

#include <assert.h>

int64_t boxes_bytes(const Boxes *boxes) {
    const int64_t bytes = boxes->slots * (boxes->outbox + boxes->inbox);
    /* Still in proportion, so that a planner sees which way is down. */
    return larger(boxes->outbox, boxes->inbox) > EXCHANGE_MOST_BYTES ? SATURATED + bytes : bytes;
}

void lane_lay_out(Lane *lane, Bump *bump, int ranks) {
    for (int slot = 0; slot < SLOTS; slot++) {
        lane->sends[slot] = batch_lay_out(bump, ranks);
        lane->receives[slot] = batch_lay_out(bump, ranks);
        lane->relayed[slot] = batch_lay_out(bump, (int64_t)RELAYS_PER_RANK * ranks);
        lane->relays[slot] = bump_take(bump, (int64_t)RELAYS_PER_RANK * ranks, sizeof(Relay));
    }
}

void lane_progress(Lane *lane) {
    for (int slot = 0; slot < SLOTS; slot++) {
        exchange_progress(&lane->receives[slot]);
        exchange_progress(&lane->sends[slot]);
        exchange_progress(&lane->relayed[slot]);
    }
}

void lane_drain(Lane *lane, const Channel *channel) {
    for (int slot = 0; slot < SLOTS; slot++) {
        exchange_wait_all(channel, &lane->receives[slot]);
        exchange_wait_all(channel, &lane->sends[slot]);
        exchange_wait_all(channel, &lane->relayed[slot]);
    }
}

Pipeline pipeline_open(Channel channel, Lane *lane, const Boxes *boxes, char **memory) {
    const Pipeline pipeline = {channel, lane, *boxes, *memory, .outbox = -1};
    if (boxes_bytes(boxes) > 0) {
        *memory += boxes_bytes(boxes);
    }
    return pipeline;
}

/* Outboxes alternate only when one is needed. Rounds that send nothing then leave the receivers
 * more time, and ranks do not march in lockstep. */
char *pipeline_claim(Pipeline *pipeline, int64_t bytes) {
    RoundState *round = &pipeline->coming;
    if (!round->has_outbox) {
        round->has_outbox = true;
        pipeline->outbox = (pipeline->outbox + 1) % pipeline->boxes.slots;
        exchange_wait_all(&pipeline->channel, &pipeline->lane->sends[pipeline->outbox]);
    }
    const int64_t offset = pipeline->outbox * pipeline->boxes.outbox + round->outbox_used;
    round->outbox_used += bytes;
    assert(round->outbox_used <= pipeline->boxes.outbox);
    return pipeline->memory + offset;
}

void pipeline_send(Pipeline *pipeline, int peer, const void *data, int64_t bytes) {
    Batch *batch = &pipeline->lane->sends[pipeline->outbox];
    exchange_send(&pipeline->channel, batch, peer, data, bytes, FIRST_HOP);
    pipeline->coming.uses_network |= batch->uses_network;
}

void pipeline_expect(Pipeline *pipeline, int peer, int64_t bytes, int hop) {
    const Boxes *boxes = &pipeline->boxes;
    const int slot = (int)(pipeline->started % SLOTS);
    RoundState *round = &pipeline->coming;
    Batch *batch = &pipeline->lane->receives[slot];
    if (round->expected++ == 0) {
        exchange_wait_all(&pipeline->channel, batch);
    }
    /* What a neighbour hands over takes no room, so it need not wait for the inbox's readers. */
    const int64_t room = exchange_hands_over(&pipeline->channel, peer, bytes) ? 0 : bytes;
    if (room > 0) {
        exchange_wait_all(&pipeline->channel, &pipeline->lane->relayed[slot]);
    }
    char *inbox = pipeline->memory + boxes->slots * boxes->outbox + slot * boxes->inbox;
    assert(round->inbox_used + room <= boxes->inbox);
    exchange_receive(&pipeline->channel, batch, peer, inbox + round->inbox_used, bytes, hop);
    round->inbox_used += room;
    round->uses_network |= batch->uses_network;
}

void pipeline_pass_on(Pipeline *pipeline, int peer) {
    RoundState *round = &pipeline->coming;
    assert(round->relays < (int64_t)RELAYS_PER_RANK * pipeline->channel.comm->ranks);
    pipeline->lane->relays[pipeline->started % SLOTS][round->relays++] =
        (Relay){round->expected - 1, peer};
}

/* Whether all is relayed. */
static bool relay(Pipeline *pipeline, int slot, bool waits) {
    const Channel *channel = &pipeline->channel;
    Lane *lane = pipeline->lane;
    for (RoundState *round = &pipeline->rounds[slot]; round->relayed < round->relays;) {
        const Relay *next = &lane->relays[slot][round->relayed];
        if (!waits && !exchange_has_arrived(&lane->receives[slot], next->message)) {
            return false;
        }
        const void *data = exchange_wait(channel, &lane->receives[slot], next->message);
        const Posting *received = &lane->receives[slot].postings[next->message];
        exchange_send(channel, &lane->relayed[slot], next->peer, data, received->bytes,
                      received->hop + 1);
        round->relayed++;
    }
    return true;
}

void pipeline_start(Pipeline *pipeline) {
    assert(pipeline->started - pipeline->finished < SLOTS);
    const int slot = (int)(pipeline->started++ % SLOTS);
    pipeline->rounds[slot] = pipeline->coming;
    pipeline->coming = (RoundState){0};
    Link *link = pipeline->channel.link;
    if (link && link_relays_ahead(link)) {
        relay(pipeline, slot, true);
    }
    if (link) {
        link_start(link, &pipeline->moved[slot]);
    }
}

/* Later work on the device may then read the oldest round's inbox, and fill its outbox. */
static void await_on_device(const Pipeline *pipeline) {
    const int slot = (int)(pipeline->finished % SLOTS);
    if (pipeline->channel.link && pipeline->rounds[slot].taken == 0) {
        device_await(pipeline->channel.link->device, STREAM_COMPUTE, &pipeline->moved[slot]);
    }
}

void pipeline_relay(Pipeline *pipeline) {
    const int slot = (int)(pipeline->finished % SLOTS);
    if (pipeline->rounds[slot].relayed < pipeline->rounds[slot].relays) {
        relay(pipeline, slot, true);
        /* Others wait for these, and MPI might not move them during the product that follows. */
        exchange_wait_sent(&pipeline->channel, &pipeline->lane->relayed[slot]);
    }
}

const void *pipeline_take(Pipeline *pipeline) {
    const int slot = (int)(pipeline->finished % SLOTS);
    pipeline_relay(pipeline);
    await_on_device(pipeline);
    return exchange_wait(&pipeline->channel, &pipeline->lane->receives[slot],
                         pipeline->rounds[slot].taken++);
}

void pipeline_release(Pipeline *pipeline) {
    const int slot = (int)(pipeline->finished % SLOTS);
    exchange_release(&pipeline->channel, &pipeline->lane->receives[slot],
                     pipeline->rounds[slot].taken);
}

void pipeline_finish(Pipeline *pipeline) {
    await_on_device(pipeline);
    pipeline_release(pipeline);
    pipeline->finished++;
}

bool pipeline_awaits_network(const Pipeline *pipeline) {
    const RoundState *round = &pipeline->rounds[(pipeline->started + SLOTS - 1) % SLOTS];
    return pipeline->started > pipeline->finished && round->taken == 0 && round->uses_network;
}

bool pipeline_will_relay(const Pipeline *pipeline) {
    return pipeline_awaits_network(pipeline) &&
           pipeline->rounds[(pipeline->started - 1) % SLOTS].relays > 0;
}

void pipeline_progress(Pipeline *pipeline) {
    lane_progress(pipeline->lane);
    int64_t round = pipeline->finished;
    while (round < pipeline->started && relay(pipeline, (int)(round % SLOTS), false)) {
        round++;
    }
}

void pipeline_close(Pipeline *pipeline) {
    /* An observer is shown the whole of a message within its call. */
    if (pipeline->channel.meter->observer) {
        lane_drain(pipeline->lane, &pipeline->channel);
    }
    for (int slot = 0; slot < SLOTS; slot++) {
        exchange_wait_all(&pipeline->channel, &pipeline->lane->receives[slot]);
        exchange_wait_sent(&pipeline->channel, &pipeline->lane->sends[slot]);
        exchange_wait_sent(&pipeline->channel, &pipeline->lane->relayed[slot]);
        if (pipeline->channel.link) {
            device_forget(pipeline->channel.link->device, &pipeline->moved[slot]);
        }
    }
}
