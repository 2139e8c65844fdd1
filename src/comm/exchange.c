#include "comm/exchange.h"

#include <assert.h>
#include <stdatomic.h>

enum { DATA, RECEIPT, REQUESTS_PER_MESSAGE };
/* A channel has a tag for each request of a first hop and of a later one, and one for
 * announcements. */
enum { ANNOUNCEMENT = 2 * REQUESTS_PER_MESSAGE, TAGS_PER_CHANNEL };

static int tag(const Channel *channel, int hop, int purpose) {
    return channel->number * TAGS_PER_CHANNEL + (hop > FIRST_HOP) * REQUESTS_PER_MESSAGE + purpose;
}

static MPI_Request *request(Batch *batch, int index, int purpose) {
    return &batch->requests[index * REQUESTS_PER_MESSAGE + purpose];
}

Batch batch_lay_out(Bump *bump, int64_t most_messages) {
    Batch batch = {.postings = bump_take(bump, most_messages, sizeof(Posting))};
    batch.requests = bump_take(bump, most_messages * REQUESTS_PER_MESSAGE, sizeof(MPI_Request));
    return batch;
}

static const char *neighbour_memory(const Channel *channel, int peer) {
    const int node_rank = channel->workspace->shared ? comm_node_rank(channel->comm, peer) : -1;
    return node_rank < 0 ? NULL : channel->workspace->neighbours[node_rank];
}

bool exchange_uses_network(const Channel *channel, int peer) {
    return !neighbour_memory(channel, peer);
}

bool exchange_hands_over(const Channel *channel, int peer, int64_t bytes) {
    return bytes > channel->copied_bytes && neighbour_memory(channel, peer);
}

static int add_posting(const Channel *channel, Batch *batch, int peer, const void *place,
                       int64_t bytes, int hop) {
    assert(bytes <= EXCHANGE_MOST_BYTES);
    const int index = batch->count++;
    const char *neighbour = neighbour_memory(channel, peer);
    batch->postings[index] = (Posting){peer,
                                       hop,
                                       bytes > channel->copied_bytes ? neighbour : NULL,
                                       (const char *)place - channel->workspace->memory,
                                       bytes,
                                       .posted = meter_observed_time(channel->meter)};
    batch->uses_network = batch->uses_network || !neighbour;
    *request(batch, index, DATA) = *request(batch, index, RECEIPT) = MPI_REQUEST_NULL;
    return index;
}

static void post_data(const Channel *channel, Batch *batch, int index, const void *data) {
    Posting *posting = &batch->postings[index];
    const MessageEnd message = {posting->neighbour ? &posting->offset : (void *)data,
                                posting->neighbour ? (int64_t)sizeof posting->offset
                                                   : posting->bytes,
                                posting->peer,
                                posting->hop,
                                tag(channel, posting->hop, DATA),
                                batch->sends,
                                request(batch, index, DATA)};
    if (channel->link) {
        link_add(channel->link, &message);
    } else {
        message_post(channel->comm, &message);
    }
}

void exchange_receive(const Channel *channel, Batch *batch, int peer, void *buffer, int64_t bytes,
                      int hop) {
    post_data(channel, batch, add_posting(channel, batch, peer, buffer, bytes, hop), buffer);
    channel->meter->counters[WEFT_COUNTER_BYTES_RECEIVED] += bytes;
}

void exchange_send(const Channel *channel, Batch *batch, int peer, const void *data, int64_t bytes,
                   int hop) {
    batch->sends = true;
    const int index = add_posting(channel, batch, peer, data, bytes, hop);
    const Posting *posting = &batch->postings[index];
    if (posting->neighbour) {
        MPI_Irecv(NULL, 0, MPI_BYTE, peer, tag(channel, hop, RECEIPT), channel->comm->all,
                  request(batch, index, RECEIPT));
        atomic_thread_fence(memory_order_release);
    }
    post_data(channel, batch, index, data);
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
    Posting *posting = &batch->postings[index];
    if (!posting->has_arrived) {
        wait_for(channel, request(batch, index, DATA), 1);
        posting->has_arrived = true;
        meter_show_message(channel->meter, WEFT_EVENT_RECEIVE, posting->posted, posting->peer,
                           posting->bytes);
        if (posting->neighbour) {
            workspace_visit(channel->workspace, channel->comm, posting->peer, posting->offset,
                            posting->bytes);
        }
    }
    return (posting->neighbour ? posting->neighbour : channel->workspace->memory) + posting->offset;
}

bool exchange_has_arrived(Batch *batch, int index) {
    int is_complete = 0;
    MPI_Test(request(batch, index, DATA), &is_complete, MPI_STATUS_IGNORE);
    return is_complete;
}

void exchange_release(const Channel *channel, Batch *batch, int count) {
    atomic_thread_fence(memory_order_release);
    for (; batch->released < count; batch->released++) {
        const Posting *posting = &batch->postings[batch->released];
        if (posting->neighbour && posting->has_arrived) {
            workspace_leave(channel->workspace, channel->comm, posting->peer);
        }
        if (posting->neighbour) {
            MPI_Isend(NULL, 0, MPI_BYTE, posting->peer, tag(channel, posting->hop, RECEIPT),
                      channel->comm->all, request(batch, batch->released, RECEIPT));
        }
    }
}

void exchange_wait_all(const Channel *channel, Batch *batch) {
    if (batch->count == 0) {
        return;
    }
    if (batch->uses_network || batch->sends) {
        wait_for(channel, batch->requests, batch->count * REQUESTS_PER_MESSAGE);
    } else { /* only receipts are left, which are too short to time */
        MPI_Waitall(batch->count * REQUESTS_PER_MESSAGE, batch->requests, MPI_STATUSES_IGNORE);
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
    for (int index = 0; index < batch->count; index++) {
        if (batch->postings[index].neighbour || !batch->uses_network) { /* too short to time */
            MPI_Wait(request(batch, index, DATA), MPI_STATUS_IGNORE);
        } else {
            wait_for(channel, request(batch, index, DATA), 1);
        }
    }
}

int64_t exchange_announce(const Channel *channel, int receiver, int64_t number, int sender) {
    int64_t heard = 0;
    MPI_Request requests[2];
    MPI_Irecv(&heard, 1, MPI_INT64_T, sender < 0 ? MPI_PROC_NULL : sender,
              tag(channel, FIRST_HOP, ANNOUNCEMENT), channel->comm->all, &requests[0]);
    MPI_Isend(&number, 1, MPI_INT64_T, receiver < 0 ? MPI_PROC_NULL : receiver,
              tag(channel, FIRST_HOP, ANNOUNCEMENT), channel->comm->all, &requests[1]);
    wait_for(channel, requests, 2);
    return heard;
}

/* Open MPI reads one fragment from a socket in each test. With tests 2 ms apart, 8 MiB take 16 ms
 * at 6.4 Gbit/s with one test each time, and 11.4 ms with four. */
void exchange_progress(Batch *batch) {
    int complete = !batch->uses_network;
    for (int test = 0; test < 4 && !complete; test++) {
        MPI_Testall(batch->count * REQUESTS_PER_MESSAGE, batch->requests, &complete,
                    MPI_STATUSES_IGNORE);
    }
}
