#include "comm/exchange.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { DATA, RECEIPT, REQUESTS_PER_MESSAGE };
enum { ANNOUNCEMENT = REQUESTS_PER_MESSAGE, TAGS_PER_CHANNEL };

static int tag(const Channel *channel, int purpose) {
    return channel->number * TAGS_PER_CHANNEL + purpose;
}

static MPI_Request *request(Batch *batch, int index, int purpose) {
    return &batch->requests[index * REQUESTS_PER_MESSAGE + purpose];
}

bool batch_allocate(Batch *batch, int ranks) {
    *batch =
        (Batch){.messages = malloc(sizeof(Message) * (size_t)ranks),
                .requests = malloc(sizeof(MPI_Request) * REQUESTS_PER_MESSAGE * (size_t)ranks)};
    return batch->messages && batch->requests;
}

void batch_free(Batch *batch) {
    free(batch->messages);
    free(batch->requests);
}

static const char *neighbour_memory(const Channel *channel, int peer) {
    const int node_rank = channel->workspace->shared ? team_node_rank(channel->team, peer) : -1;
    return node_rank < 0 ? NULL : channel->workspace->neighbours[node_rank];
}

static int add_message(const Channel *channel, Batch *batch, int peer, const void *place,
                       int64_t bytes) {
    assert(bytes <= EXCHANGE_MOST_BYTES);
    const int index = batch->count++;
    batch->messages[index] = (Message){peer, neighbour_memory(channel, peer),
                                       (const char *)place - channel->workspace->memory, bytes,
                                       meter_observed_time(channel->meter)};
    batch->uses_network = batch->uses_network || !batch->messages[index].neighbour;
    *request(batch, index, RECEIPT) = MPI_REQUEST_NULL;
    return index;
}

void exchange_receive(const Channel *channel, Batch *batch, int peer, void *buffer, int64_t bytes) {
    const int index = add_message(channel, batch, peer, buffer, bytes);
    Message *message = &batch->messages[index];
    if (message->neighbour) {
        MPI_Irecv(&message->offset, 1, MPI_INT64_T, peer, tag(channel, DATA), channel->team->all,
                  request(batch, index, DATA));
    } else {
        MPI_Irecv(buffer, (int)bytes, MPI_BYTE, peer, tag(channel, DATA), channel->team->all,
                  request(batch, index, DATA));
    }
    channel->meter->counters[WEFT_COUNTER_BYTES_RECEIVED] += bytes;
}

void exchange_send(const Channel *channel, Batch *batch, int peer, const void *data,
                   int64_t bytes) {
    batch->sends = true;
    const int index = add_message(channel, batch, peer, data, bytes);
    Message *message = &batch->messages[index];
    if (message->neighbour) {
        MPI_Irecv(NULL, 0, MPI_BYTE, peer, tag(channel, RECEIPT), channel->team->all,
                  request(batch, index, RECEIPT));
        atomic_thread_fence(memory_order_release);
        MPI_Isend(&message->offset, 1, MPI_INT64_T, peer, tag(channel, DATA), channel->team->all,
                  request(batch, index, DATA));
    } else {
        MPI_Isend(data, (int)bytes, MPI_BYTE, peer, tag(channel, DATA), channel->team->all,
                  request(batch, index, DATA));
    }
    channel->meter->counters[WEFT_COUNTER_MESSAGES_SENT]++;
    channel->meter->counters[WEFT_COUNTER_BYTES_SENT] += bytes;
}

static void wait_for(const Channel *channel, MPI_Request *requests, int count) {
    weft_event event = meter_start(WEFT_EVENT_WAIT);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    atomic_thread_fence(memory_order_acquire);
    meter_stop(channel->meter, &event);
}

const void *exchange_wait(const Channel *channel, Batch *batch, int index) {
    wait_for(channel, request(batch, index, DATA), 1);
    const Message *message = &batch->messages[index];
    meter_show_message(channel->meter, WEFT_EVENT_RECEIVE, message->posted, message->peer,
                       message->bytes);
    if (message->neighbour) {
        workspace_visit(channel->workspace, channel->team, message->peer, message->offset,
                        message->bytes);
    }
    return (message->neighbour ? message->neighbour : channel->workspace->memory) + message->offset;
}

void exchange_release(const Channel *channel, Batch *batch, int count) {
    atomic_thread_fence(memory_order_release);
    for (; batch->released < count; batch->released++) {
        const Message *message = &batch->messages[batch->released];
        if (message->neighbour) {
            MPI_Isend(NULL, 0, MPI_BYTE, message->peer, tag(channel, RECEIPT), channel->team->all,
                      request(batch, batch->released, RECEIPT));
        }
    }
}

void exchange_wait_all(const Channel *channel, Batch *batch) {
    if (batch->count > 0) {
        wait_for(channel, batch->requests, batch->count * REQUESTS_PER_MESSAGE);
    }
    for (int index = 0; batch->sends && index < batch->count; index++) {
        const Message *message = &batch->messages[index];
        meter_show_message(channel->meter, WEFT_EVENT_SEND, message->posted, message->peer,
                           message->bytes);
    }
    batch->count = batch->released = 0;
    batch->uses_network = false;
}

void exchange_wait_sent(const Channel *channel, Batch *batch) {
    /* An observer is shown the whole of a message within its call. */
    if (batch->uses_network || channel->meter->observer) {
        exchange_wait_all(channel, batch);
    }
    for (int index = 0; index < batch->count; index++) {
        MPI_Wait(request(batch, index, DATA), MPI_STATUS_IGNORE);
    }
}

int64_t exchange_announce(const Channel *channel, int receiver, int64_t number, int sender) {
    int64_t heard = 0;
    MPI_Request requests[2];
    MPI_Irecv(&heard, 1, MPI_INT64_T, sender < 0 ? MPI_PROC_NULL : sender,
              tag(channel, ANNOUNCEMENT), channel->team->all, &requests[0]);
    MPI_Isend(&number, 1, MPI_INT64_T, receiver < 0 ? MPI_PROC_NULL : receiver,
              tag(channel, ANNOUNCEMENT), channel->team->all, &requests[1]);
    wait_for(channel, requests, 2);
    return heard;
}

void exchange_progress(Batch *batch) {
    int complete = 0;
    if (batch->uses_network) {
        MPI_Testall(batch->count * REQUESTS_PER_MESSAGE, batch->requests, &complete,
                    MPI_STATUSES_IGNORE);
    }
}
