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
    for (int slot = 0; slot < SLOTS; slot++) {
        state->sends[slot] = batch_lay_out(bump, ranks);
        state->receives[slot] = batch_lay_out(bump, ranks);
        state->relayed[slot] = batch_lay_out(bump, (int64_t)RELAYS_PER_RANK * ranks);
        state->relays[slot] = bump_take(bump, (int64_t)RELAYS_PER_RANK * ranks, sizeof(Relay));
    }
}

void channel_progress(ChannelState *state) {
    for (int slot = 0; slot < SLOTS; slot++) {
        exchange_progress(&state->receives[slot]);
        exchange_progress(&state->sends[slot]);
        exchange_progress(&state->relayed[slot]);
    }
}

void channel_drain(ChannelState *state, const Channel *channel) {
    for (int slot = 0; slot < SLOTS; slot++) {
        exchange_wait_all(channel, &state->receives[slot]);
        exchange_wait_all(channel, &state->sends[slot]);
        exchange_wait_all(channel, &state->relayed[slot]);
    }
}

Pipeline pipeline_open(Channel channel, ChannelState *state, const MessageBuffers *buffers,
                       char **memory) {
    const Pipeline pipeline = {channel, state, *buffers, *memory, .send_slot = -1};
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
    }
    const int64_t offset = pipeline->send_slot * pipeline->buffers.send_bytes + round->send_used;
    round->send_used += bytes;
    assert(round->send_used <= pipeline->buffers.send_bytes);
    return pipeline->memory + offset;
}

void pipeline_send(Pipeline *pipeline, int peer, const void *data, int64_t bytes) {
    Batch *batch = &pipeline->state->sends[pipeline->send_slot];
    exchange_send(&pipeline->channel, batch, peer, data, bytes, FIRST_HOP);
    pipeline->coming.uses_network |= batch->uses_network;
}

void pipeline_expect(Pipeline *pipeline, int peer, int64_t bytes, int hop) {
    const MessageBuffers *buffers = &pipeline->buffers;
    const int slot = (int)(pipeline->started % SLOTS);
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
    round->uses_network |= batch->uses_network;
}

void pipeline_pass_on(Pipeline *pipeline, int peer) {
    RoundState *round = &pipeline->coming;
    assert(round->relays < (int64_t)RELAYS_PER_RANK * pipeline->channel.comm->ranks);
    pipeline->state->relays[pipeline->started % SLOTS][round->relays++] =
        (Relay){round->expected - 1, peer};
}

/* Whether all is relayed. */
static bool relay(Pipeline *pipeline, int slot, bool waits) {
    const Channel *channel = &pipeline->channel;
    ChannelState *state = pipeline->state;
    for (RoundState *round = &pipeline->rounds[slot]; round->relayed < round->relays;) {
        const Relay *next = &state->relays[slot][round->relayed];
        if (!waits && !exchange_has_arrived(&state->receives[slot], next->message)) {
            return false;
        }
        const void *data = exchange_wait(channel, &state->receives[slot], next->message);
        const Posting *received = &state->receives[slot].postings[next->message];
        exchange_send(channel, &state->relayed[slot], next->peer, data, received->bytes,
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

/* Later work on the device may then read the oldest round's receive buffer, and fill its send
 * buffer. */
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
        exchange_wait_sent(&pipeline->channel, &pipeline->state->relayed[slot]);
    }
}

const void *pipeline_take(Pipeline *pipeline) {
    const int slot = (int)(pipeline->finished % SLOTS);
    pipeline_relay(pipeline);
    await_on_device(pipeline);
    return exchange_wait(&pipeline->channel, &pipeline->state->receives[slot],
                         pipeline->rounds[slot].taken++);
}

void pipeline_release(Pipeline *pipeline) {
    const int slot = (int)(pipeline->finished % SLOTS);
    exchange_release(&pipeline->channel, &pipeline->state->receives[slot],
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
    channel_progress(pipeline->state);
    int64_t round = pipeline->finished;
    while (round < pipeline->started && relay(pipeline, (int)(round % SLOTS), false)) {
        round++;
    }
}

void pipeline_close(Pipeline *pipeline) {
    /* An observer is shown the whole of a message within its call. */
    if (pipeline->channel.meter->observer) {
        channel_drain(pipeline->state, &pipeline->channel);
    }
    for (int slot = 0; slot < SLOTS; slot++) {
        exchange_wait_all(&pipeline->channel, &pipeline->state->receives[slot]);
        exchange_wait_sent(&pipeline->channel, &pipeline->state->sends[slot]);
        exchange_wait_sent(&pipeline->channel, &pipeline->state->relayed[slot]);
        if (pipeline->channel.link) {
            device_forget(pipeline->channel.link->device, &pipeline->moved[slot]);
        }
    }
}
