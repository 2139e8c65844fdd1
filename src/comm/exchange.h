/* Batches of messages between ranks, through MPI or shared memory: what pipeline.h is made of.
 *
 * Nothing here blocks but the calls that say they wait, and every receive is posted by a call that
 * does not, so no message relies on MPI buffering it. Between two ranks, a channel's messages on
 * their first hop match in the order in which they were posted, and so do those on later hops.
 *
 * Data is sent from the workspace. If the receiver can read that, only the offset travels, the
 * receiver uses the data where it lies, and its receipt tells the sender that the space is free. */
#pragma once

#include "base/memory.h"
#include "base/meter.h"
#include "comm/link.h"

/* Planners keep a message below this, so that its size fits MPI's int. */
#ifndef EXCHANGE_MOST_BYTES /* a test lowers it */
#define EXCHANGE_MOST_BYTES ((int64_t)1 << 30)
#endif

/* The most that reading a neighbour's message where it lies adds to a rank's resident memory. */
static inline int64_t exchange_visit_bytes(int64_t bytes) {
    return bytes + 2L * GRANULE;
}

typedef struct {
    const Communicator *comm;
    const Workspace *workspace;
    Meter *meter;
    int number;           /* channels that are in use together need different ones */
    int64_t copied_bytes; /* up to this size, MPI carries even a neighbour's data */
    Link *link;           /* if the workspace is device memory */
} Channel;

typedef struct {
    int peer, hop;
    const char *neighbour; /* the peer's workspace, or NULL if the data goes through MPI */
    int64_t offset;        /* of the data in the workspace that holds it */
    int64_t bytes, posted;
    bool has_arrived;
} Posting;

/* Messages that are posted and waited for together: all sends or all receives.
 * Each has two requests, for the data or its offset and for the receipt. */
typedef struct {
    Posting *postings;
    MPI_Request *requests;
    int count;
    int released; /* receives: the receipts up to here have been sent */
    bool sends, uses_network;
} Batch;

Batch batch_lay_out(Bump *bump, int64_t most_messages);

bool exchange_uses_network(const Channel *channel, int peer);

/* Whether such a message is read where its sender has it. */
bool exchange_hands_over(const Channel *channel, int peer, int64_t bytes);

/* `buffer` lies in the workspace, and is unused for a neighbour. */
void exchange_receive(const Channel *channel, Batch *batch, int peer, void *buffer, int64_t bytes,
                      int hop);

/* `data` lies in the workspace, and must stay as it is until exchange_wait_all. */
void exchange_send(const Channel *channel, Batch *batch, int peer, const void *data, int64_t bytes,
                   int hop);

/* The data of a batch's receive number `index`. It can be read until it is released. */
const void *exchange_wait(const Channel *channel, Batch *batch, int index);

bool exchange_has_arrived(Batch *batch, int index);

/* Ends the reading of the first `count` receives. */
void exchange_release(const Channel *channel, Batch *batch, int count);

/* Waits until the batch's memory is free, and empties it. Receives must have been released. */
void exchange_wait_all(const Channel *channel, Batch *batch);

/* Waits until MPI has taken a batch of sends. Neighbours may still be reading them. */
void exchange_wait_sent(const Channel *channel, Batch *batch);

/* Sends one number and returns another, with -1 for no peer. It waits for both peers, and matches
 * no other message of the channel. */
int64_t exchange_announce(const Channel *channel, int receiver, int64_t number, int sender);

/* MPI moves data only inside its calls. This makes a few, and returns at once. */
void exchange_progress(Batch *batch);
