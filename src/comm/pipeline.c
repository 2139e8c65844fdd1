#include "comm/pipeline.h"

#include <assert.h>

int64_t buffers_bytes(const MessageBuffers *buffers) {
    const int64_t bytes = buffers->slots * (buffers->send_bytes + buffers->receive_bytes);
    /* Still in proportion, so that a planner sees which way is down. */
    return larger(buffers->send_bytes, buffers->receive_bytes) > EXCHANGE_MOST_BYTES
               ? SATURATED + bytes
               : bytes;
}

void channel_lay_out(ChannelState *state, Bump *bump, int ranks) {
    for (int slot = 0; slot < MOST_SLOTS; slot++) {
        state->sends[slot] = batch_lay_out(bump, ranks);
        state->receives[slot] = batch_lay_out(bump, ranks);
        state->relayed[slot] = batch_lay_out(bump, (int64_t)RELAYS_PER_RANK * ranks);
        state->relays[slot].items =
            bump_take(bump, (int64_t)RELAYS_PER_RANK * ranks, sizeof(Relay));
    }
}

/* Whether all is relayed. */
static bool relay(ChannelState *state, int slot, bool waits) {
    for (RelayList *relays = &state->relays[slot]; relays->sent < relays->count; relays->sent++) {
        const Relay *next = &relays->items[relays->sent];
        if (!waits && !exchange_has_arrived(&state->receives[slot], next->message)) {
            return false;
        }
        const void *data = exchange_wait(&state->channel, &state->receives[slot], next->message);
        const Posting *received = &state->receives[slot].postings[next->message];
        exchange_send(&state->channel, &state->relayed[slot], next->peer, data, received->bytes,
                      received->hop + 1);
    }
    return true;
}

void channel_progress(ChannelState *state) {
    for (int slot = 0; slot < MOST_SLOTS; slot++) {
        exchange_progress(&state->receives[slot]);
        exchange_progress(&state->sends[slot]);
        exchange_progress(&state->relayed[slot]);
    }
    int age = 1;
    while (age <= MOST_SLOTS && relay(state, (state->newest_slot + age) % MOST_SLOTS, false)) {
        age++;
    }
}

int64_t channel_bytes_in_flight(const ChannelState *state) {
    int64_t bytes = 0;
    for (int slot = 0; slot < MOST_SLOTS; slot++) {
        bytes += state->sending_bytes[slot] + state->arriving_bytes[slot];
    }
    return bytes;
}

void channel_drain(ChannelState *state, const Channel *channel) {
    for (int slot = 0; slot < MOST_SLOTS; slot++) {
        exchange_wait_all(channel, &state->receives[slot]);
        exchange_wait_all(channel, &state->sends[slot]);
        exchange_wait_all(channel, &state->relayed[slot]);
        state->sending_bytes[slot] = state->arriving_bytes[slot] = 0;
    }
}

Pipeline pipeline_open(Channel channel, ChannelState *state, const MessageBuffers *buffers,
                       char **memory) {
    const Pipeline pipeline = {channel, state, *buffers, *memory, .send_slot = -1};
    state->channel = channel;
    if (buffers_bytes(buffers) > 0) {
        *memory += buffers_bytes(buffers);
    }
    return pipeline;
}

/* Send buffers alternate only when one is needed. Rounds that send nothing then leave the receivers
 * more time, and ranks do not march in lockstep. */
char *pipeline_claim(Pipeline *pipeline, int64_t bytes) {
    RoundState *round = &pipeline->coming;
    if (!round->has_send_buffer) {
        round->has_send_buffer = true;
        pipeline->send_slot = (pipeline->send_slot + 1) % pipeline->buffers.slots;
        exchange_wait_all(&pipeline->channel, &pipeline->state->sends[pipeline->send_slot]);
        pipeline->state->sending_bytes[pipeline->send_slot] = 0;
    }
    const int64_t offset = pipeline->send_slot * pipeline->buffers.send_bytes + round->send_used;
    round->send_used += bytes;
    assert(round->send_used <= pipeline->buffers.send_bytes);
    return pipeline->memory + offset;
}

void pipeline_send(Pipeline *pipeline, int peer, const void *data, int64_t bytes) {
    Batch *batch = &pipeline->state->sends[pipeline->send_slot];
    exchange_send(&pipeline->channel, batch, peer, data, bytes, FIRST_HOP);
    pipeline->state->sending_bytes[pipeline->send_slot] +=
        exchange_uses_network(&pipeline->channel, peer) ? bytes : 0;
}

void pipeline_expect(Pipeline *pipeline, int peer, int64_t bytes, int hop) {
    const MessageBuffers *buffers = &pipeline->buffers;
    const int slot = pipeline_slot(pipeline, pipeline->started);
    RoundState *round = &pipeline->coming;
    Batch *batch = &pipeline->state->receives[slot];
    if (round->expected++ == 0) {
        exchange_wait_all(&pipeline->channel, batch);
    }
    /* What a neighbour hands over takes no room, so it need not wait for the receive buffer's
     * readers. */
    const int64_t room = exchange_hands_over(&pipeline->channel, peer, bytes) ? 0 : bytes;
    if (room > 0) {
        exchange_wait_all(&pipeline->channel, &pipeline->state->relayed[slot]);
    }
    char *slot_memory =
        pipeline->memory + buffers->slots * buffers->send_bytes + slot * buffers->receive_bytes;
    assert(round->receive_used + room <= buffers->receive_bytes);
    exchange_receive(&pipeline->channel, batch, peer, slot_memory + round->receive_used, bytes,
                     hop);
    round->receive_used += room;
    round->arriving_bytes += exchange_uses_network(&pipeline->channel, peer) ? bytes : 0;
}

void pipeline_pass_on(Pipeline *pipeline, int peer) {
    RoundState *round = &pipeline->coming;
    assert(round->relays < (int64_t)RELAYS_PER_RANK * pipeline->channel.comm->ranks);
    pipeline->state->relays[pipeline_slot(pipeline, pipeline->started)].items[round->relays++] =
        (Relay){round->expected - 1, peer};
}

void pipeline_start(Pipeline *pipeline) {
    assert(pipeline->started - pipeline->finished < larger(pipeline->buffers.slots, SLOTS));
    const int slot = pipeline_slot(pipeline, pipeline->started++);
    ChannelState *state = pipeline->state;
    state->newest_slot = slot;
    state->relays[slot] = (RelayList){state->relays[slot].items, .count = pipeline->coming.relays};
    state->arriving_bytes[slot] = pipeline->coming.arriving_bytes;
    pipeline->rounds[slot] = pipeline->coming;
    pipeline->coming = (RoundState){0};
    Link *link = pipeline->channel.link;
    if (link && link_relays_ahead(link)) {
        relay(state, slot, true);
    }
    if (link) {
        link_start(link, &pipeline->moved[slot]);
    }
}

/* Later work on the device may then read the oldest round's receive buffer, and fill its send
 * buffer. */
static void await_on_device(const Pipeline *pipeline) {
    const int slot = pipeline_slot(pipeline, pipeline->finished);
    if (pipeline->channel.link && pipeline->rounds[slot].taken == 0) {
        device_await(pipeline->channel.link->device, STREAM_COMPUTE, &pipeline->moved[slot]);
    }
}

void pipeline_relay(Pipeline *pipeline) {
    const int slot = pipeline_slot(pipeline, pipeline->finished);
    if (pipeline->state->relays[slot].sent < pipeline->state->relays[slot].count) {
        relay(pipeline->state, slot, true);
        /* Others wait for these, and MPI might not move them during the product that follows. */
        exchange_wait_sent(&pipeline->channel, &pipeline->state->relayed[slot]);
    }
}

const void *pipeline_take(Pipeline *pipeline) {
    const int slot = pipeline_slot(pipeline, pipeline->finished);
    pipeline_relay(pipeline);
    await_on_device(pipeline);
    if (pipeline->rounds[slot].relays == 0) { /* or else the same bytes may still be leaving */
        pipeline->state->arriving_bytes[slot] = 0;
    }
    return exchange_wait(&pipeline->channel, &pipeline->state->receives[slot],
                         pipeline->rounds[slot].taken++);
}

void pipeline_release(Pipeline *pipeline) {
    const int slot = pipeline_slot(pipeline, pipeline->finished);
    exchange_release(&pipeline->channel, &pipeline->state->receives[slot],
                     pipeline->rounds[slot].taken);
}

void pipeline_finish(Pipeline *pipeline) {
    await_on_device(pipeline);
    pipeline_release(pipeline);
    pipeline->finished++;
}

void pipeline_close(Pipeline *pipeline) {
    /* An observer is shown the whole of a message within its call. */
    if (pipeline->channel.meter->observer) {
        channel_drain(pipeline->state, &pipeline->channel);
    }
    for (int slot = 0; slot < MOST_SLOTS; slot++) {
        exchange_wait_all(&pipeline->channel, &pipeline->state->receives[slot]);
        exchange_wait_sent(&pipeline->channel, &pipeline->state->sends[slot]);
        exchange_wait_sent(&pipeline->channel, &pipeline->state->relayed[slot]);
        pipeline->state->sending_bytes[slot] = pipeline->state->arriving_bytes[slot] = 0;
        if (pipeline->channel.link) {
            device_forget(pipeline->channel.link->device, &pipeline->moved[slot]);
        }
    }
}
