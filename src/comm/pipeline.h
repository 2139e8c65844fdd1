/* How data moves between ranks: in rounds, through two or three sets of buffers, the slots, so that
 * rounds travel while the one before them is in use. A client says what it sends and what it
 * expects, starts the round, and later takes what has arrived. Both ends must know each message's
 * size.
 *
 * It cannot deadlock if all ranks start and take the same rounds in the same order, and finish a
 * round before they prepare the next in its slot. Nothing that is posted blocks, so a rank waits
 * only
 *
 * - for a buffer, as it prepares round r. That last held a round that the rank has finished, and is
 *   free once its readers have finished that too.
 * - for a message of round r, after it has started r. The message needs only that its origin has
 *   started r, and that the ranks on its way have come to taking r. For a rank relays before it
 *   takes, the messages that have come the shortest way first.
 *
 * Take a rank that is furthest behind. All others have done what it waits for, or are relaying the
 * same round, where a message waits only for others with a shorter way. So that rank goes on. */
#pragma once

#include "base/integers.h"
#include "comm/exchange.h"

/* With a third set of buffers, a message is announced while the one before it still travels, even
 * if every other round stays within the rank. */
enum { SLOTS = 2, MOST_SLOTS = 3 };

/* A pipeline's share of the workspace: `slots` send and receive buffers of these sizes. */
typedef struct {
    int64_t send_bytes, receive_bytes;
    int slots;
} MessageBuffers;

/* Above SATURATED if a message could be too large for MPI. */
int64_t buffers_bytes(const MessageBuffers *buffers);

/* A round's receive number `message` goes on to `peer`. */
typedef struct {
    int message, peer;
} Relay;

typedef struct {
    Relay *items;
    int count, sent; /* the count is 0 until the round has started */
} RelayList;

/* The lists with which a pipeline tracks its messages. They last from call to call, so that nothing
 * is allocated, and nothing can fail, once data moves. */
typedef struct {
    Batch sends[MOST_SLOTS], receives[MOST_SLOTS], relayed[MOST_SLOTS];
    RelayList relays[MOST_SLOTS];
    int64_t sending_bytes[MOST_SLOTS], arriving_bytes[MOST_SLOTS]; /* in flight */
    int newest_slot; /* of the round that was last started */
    Channel channel; /* of the pipeline that was last opened; without a communicator if idle */
} ChannelState;

/* A round has room for a message to and from each rank, and for three relays to each. */
enum { RELAYS_PER_RANK = 3, MESSAGES_PER_RANK = 2 + RELAYS_PER_RANK };
void channel_lay_out(ChannelState *state, Bump *bump, int ranks);

/* Lets MPI move the channel's messages, and relays what has arrived. It does not wait. */
void channel_progress(ChannelState *state);

/* The bytes that may need MPI's calls to move: posted for the network, and not yet waited for. The
 * figure does not depend on how fast they move. */
int64_t channel_bytes_in_flight(const ChannelState *state);

/* Waits until no other rank needs the channel's buffers. */
void channel_drain(ChannelState *state, const Channel *channel);

typedef struct {
    int expected, taken, relays;
    int64_t receive_used, send_used, arriving_bytes;
    bool has_send_buffer;
} RoundState;

typedef struct {
    Channel channel;
    ChannelState *state;
    MessageBuffers buffers;
    char *memory;
    int send_slot; /* the one that was last claimed */
    int64_t started, finished;
    RoundState coming, rounds[MOST_SLOTS];
    DeviceEvent moved[MOST_SLOTS]; /* over a link */
} Pipeline;

/* Takes buffers_bytes from `*memory`, which lies in the channel's workspace. */
Pipeline pipeline_open(Channel channel, ChannelState *state, const MessageBuffers *buffers,
                       char **memory);

static inline int pipeline_slot(const Pipeline *pipeline, int64_t round) {
    return (int)(round % larger(pipeline->buffers.slots, SLOTS));
}

/* ---- The coming round ----
 *
 * Send before you expect. A long message leaves once its receiver has answered, and TCP queues that
 * answer behind all data that the receiver was first asked for, so the two directions take turns.
 */

/* Room in the send buffer, from which parts can be sent. */
char *pipeline_claim(Pipeline *pipeline, int64_t bytes);
void pipeline_send(Pipeline *pipeline, int peer, const void *data, int64_t bytes);

/* Relayed messages are expected in the order in which their last sender expected them. */
void pipeline_expect(Pipeline *pipeline, int peer, int64_t bytes, int hop);

/* Passes the message that was last expected on to a peer. It must come from another node. */
void pipeline_pass_on(Pipeline *pipeline, int peer);

void pipeline_start(Pipeline *pipeline);

/* ---- The oldest round ---- */

/* Waits for the messages that go on to others, and sends them. Taking does that too. */
void pipeline_relay(Pipeline *pipeline);

/* The next message that was expected. It can be read until it is released, or the round finished.
 * Over a link, that is by work that joins STREAM_COMPUTE in that time. */
const void *pipeline_take(Pipeline *pipeline);
void pipeline_release(Pipeline *pipeline);
void pipeline_finish(Pipeline *pipeline);

/* ---- */

/* Waits until no other rank needs this one to call MPI. Neighbours may still be reading its
 * buffers, until channel_drain. */
void pipeline_close(Pipeline *pipeline);
