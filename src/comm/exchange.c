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
        (Batch){.postings = malloc(sizeof(Posting) * (size_t)ranks),
                .requests = malloc(sizeof(MPI_Request) * REQUESTS_PER_MESSAGE * (size_t)ranks)};
    return batch->postings && batch->requests;
}

void batch_free(Batch *batch) {
    free(batch->postings);
    free(batch->requests);
}

static const char *neighbour_memory(const Channel *channel, int peer) {
    const int node_rank = channel->workspace->shared ? comm_node_rank(channel->comm, peer) : -1;
    return node_rank < 0 ? NULL : channel->workspace->neighbours[node_rank];
}

static int add_posting(const Channel *channel, Batch *batch, int peer, const void *place,
                       int64_t bytes) {
    assert(bytes <= EXCHANGE_MOST_BYTES);
    const int index = batch->count++;
    batch->postings[index] = (Posting){peer, neighbour_memory(channel, peer),
                                       (const char *)place - channel->workspace->memory, bytes,
                                       meter_observed_time(channel->meter)};
    batch->uses_network = batch->uses_network || !batch->postings[index].neighbour;
    *request(batch, index, RECEIPT) = MPI_REQUEST_NULL;
    return index;
}

void exchange_receive(const Channel *channel, Batch *batch, int peer, void *buffer, int64_t bytes) {
    const int index = add_posting(channel, batch, peer, buffer, bytes);
    Posting *posting = &batch->postings[index];
    if (posting->neighbour) {
        MPI_Irecv(&posting->offset, 1, MPI_INT64_T, peer, tag(channel, DATA), channel->comm->all,
                  request(batch, index, DATA));
    } else {
        MPI_Irecv(buffer, (int)bytes, MPI_BYTE, peer, tag(channel, DATA), channel->comm->all,
                  request(batch, index, DATA));
    }
    channel->meter->counters[WEFT_COUNTER_BYTES_RECEIVED] += bytes;
}

void exchange_send(const Channel *channel, Batch *batch, int peer, const void *data,
                   int64_t bytes) {
    batch->sends = true;
    const int index = add_posting(channel, batch, peer, data, bytes);
    Posting *posting = &batch->postings[index];
    if (posting->neighbour) {
        MPI_Irecv(NULL, 0, MPI_BYTE, peer, tag(channel, RECEIPT), channel->comm->all,
                  request(batch, index, RECEIPT));
        atomic_thread_fence(memory_order_release);
        MPI_Isend(&posting->offset, 1, MPI_INT64_T, peer, tag(channel, DATA), channel->comm->all,
                  request(batch, index, DATA));
    } else {
        MPI_Isend(data, (int)bytes, MPI_BYTE, peer, tag(channel, DATA), channel->comm->all,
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
    const Posting *posting = &batch->postings[index];
    meter_show_message(channel->meter, WEFT_EVENT_RECEIVE, posting->posted, posting->peer,
                       posting->bytes);
    if (posting->neighbour) {
        workspace_visit(channel->workspace, channel->comm, posting->peer, posting->offset,
                        posting->bytes);
    }
    return (posting->neighbour ? posting->neighbour : channel->workspace->memory) + posting->offset;
}

void exchange_release(const Channel *channel, Batch *batch, int count) {
    atomic_thread_fence(memory_order_release);
    for (; batch->released < count; batch->released++) {
        const Posting *posting = &batch->postings[batch->released];
        if (posting->neighbour) {
            MPI_Isend(NULL, 0, MPI_BYTE, posting->peer, tag(channel, RECEIPT), channel->comm->all,
                      request(batch, batch->released, RECEIPT));
        }
    }
}

void exchange_wait_all(const Channel *channel, Batch *batch) {
    if (batch->count > 0) {
        wait_for(channel, batch->requests, batch->count * REQUESTS_PER_MESSAGE);
    }
    for (int index = 0; batch->sends && index < batch->count; index++) {
        const Posting *posting = &batch->postings[index];
        meter_show_message(channel->meter, WEFT_EVENT_SEND, posting->posted, posting->peer,
                           posting->bytes);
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
              tag(channel, ANNOUNCEMENT), channel->comm->all, &requests[0]);
    MPI_Isend(&number, 1, MPI_INT64_T, receiver < 0 ? MPI_PROC_NULL : receiver,
              tag(channel, ANNOUNCEMENT), channel->comm->all, &requests[1]);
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
