/* Ranks have different numbers of rounds, and a receiver may get more in one than its receive
 * buffer holds. So a rank sends round r, and then takes round r - 1 a receive buffer at a time. The
 * pipeline's argument against deadlock holds for the senders' rounds. */
#include "comm/all_to_all.h"

#include <stdlib.h>

static void deliver_own(AllToAll *exchange) {
    exchange->recipient(exchange->user, exchange->own_buffer, exchange->own_bytes);
    exchange->own_bytes = 0;
}

static bool is_in_round(const LoadList *list, int index, int round) {
    return index < list->count && loads_of(list)[index].round == round;
}

static void receive_round(AllToAll *exchange, int round) {
    Pipeline *pipeline = &exchange->pipeline;
    const Load *loads = loads_of(&exchange->received);
    for (int *next = &exchange->next_received; is_in_round(&exchange->received, *next, round);) {
        int end = *next;
        for (int64_t bytes = 0; is_in_round(&exchange->received, end, round) &&
                                (bytes += loads[end].bytes) <= pipeline->buffers.receive_bytes;
             end++) {
            pipeline_expect(pipeline, loads[end].peer, loads[end].bytes, FIRST_HOP);
        }
        pipeline_start(pipeline);
        for (; *next < end; ++*next) {
            const char *records = pipeline_take(pipeline);
            weft_event event = meter_start(WEFT_EVENT_COPY);
            exchange->recipient(exchange->user, records, loads[*next].bytes);
            meter_stop(pipeline->channel.meter, &event);
            pipeline_release(pipeline);
        }
        pipeline_finish(pipeline);
    }
}

static void open_round(AllToAll *exchange) {
    for (int i = exchange->next_sent; is_in_round(&exchange->sent, i, exchange->round); i++) {
        const Load *load = &loads_of(&exchange->sent)[i];
        exchange->cursors[load->peer] = pipeline_claim(&exchange->pipeline, load->bytes);
    }
    exchange->copying = meter_start(WEFT_EVENT_COPY);
}

static void close_round(AllToAll *exchange) {
    Pipeline *pipeline = &exchange->pipeline;
    meter_stop(pipeline->channel.meter, &exchange->copying);
    for (int *i = &exchange->next_sent; is_in_round(&exchange->sent, *i, exchange->round); ++*i) {
        const Load *load = &loads_of(&exchange->sent)[*i];
        pipeline_send(pipeline, load->peer, exchange->cursors[load->peer] - load->bytes,
                      load->bytes);
    }
    pipeline_start(pipeline);
    pipeline_finish(pipeline);
    receive_round(exchange, exchange->round - 1);
}

static void enter_next_round(AllToAll *exchange) {
    if (!exchange->is_counting) {
        close_round(exchange);
    }
    exchange->round++;
    exchange->round_bytes = 0;
    if (!exchange->is_counting) {
        open_round(exchange);
    }
}

char *all_to_all_claim(AllToAll *exchange, int peer, int64_t bytes) {
    const Communicator *comm = exchange->pipeline.channel.comm;
    const int64_t room = exchange->pipeline.buffers.send_bytes;
    if (peer == comm->rank) {
        if (exchange->is_counting) {
            return NULL;
        }
        if (exchange->own_bytes + bytes > room) {
            deliver_own(exchange);
        }
        exchange->own_bytes += bytes;
        return exchange->own_buffer + exchange->own_bytes - bytes;
    }
    if (exchange->round_bytes + bytes > room) {
        enter_next_round(exchange);
    }
    exchange->round_bytes += bytes;
    if (exchange->is_counting) {
        loads_add(&exchange->sent, comm, exchange->round, peer, bytes);
        return NULL;
    }
    exchange->cursors[peer] += bytes;
    return exchange->cursors[peer] - bytes;
}

/* What stays is ready for further records. */
static void forget_counts(AllToAll *exchange) {
    free(exchange->sent.memory.items);
    free(exchange->received.memory.items);
    *exchange = (AllToAll){exchange->pipeline, exchange->own_buffer, exchange->cursors,
                           exchange->producer, exchange->recipient,  .user = exchange->user};
}

bool all_to_all_count(AllToAll *exchange) {
    const Channel *channel = &exchange->pipeline.channel;
    if (channel->comm->ranks == 1) {
        return true;
    }
    exchange->is_counting = true;
    weft_event event = meter_start(WEFT_EVENT_COPY);
    exchange->producer(exchange->user);
    meter_stop(channel->meter, &event);
    exchange->is_counting = false;
    exchange->round = 0;
    exchange->round_bytes = 0;
    event = meter_start(WEFT_EVENT_WAIT);
    int64_t is_complete = loads_trade(channel->comm, &exchange->sent, &exchange->received);
    comm_least(channel->comm, &is_complete, 1);
    meter_stop(channel->meter, &event);
    if (!is_complete) {
        forget_counts(exchange);
    }
    return is_complete;
}

void all_to_all_move(AllToAll *exchange) {
    open_round(exchange);
    exchange->producer(exchange->user);
    deliver_own(exchange);
    close_round(exchange);
    while (exchange->next_received < exchange->received.count) {
        receive_round(exchange, loads_of(&exchange->received)[exchange->next_received].round);
    }
    pipeline_close(&exchange->pipeline);
    forget_counts(exchange);
}
