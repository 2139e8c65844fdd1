/* Sends and receives. Once posted, a message moves without any further call. */
#include "base/integers.h"
#include "cluster.h"
#include "costs.h"
#include "rank.h"
#include "support/expect.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum { SEND, RECEIVE, ENDS } End;
enum { BUCKETS = 1 << 18 };

typedef struct {
    const void *group;
    int ranks[ENDS];
    int tag;
} Envelope;

typedef struct Request {
    struct Message *message; /* NULL until posted */
    void *data;
    int64_t bytes;
    double posted, complete;
    bool is_awaited;
} Request;

typedef struct Message {
    Flow flow; /* first, so that the network's flow is also the message */
    Envelope envelope;
    Request ends[ENDS];
    struct Message *next; /* in its bucket */
    void *contents;       /* NULL if it has only elements, which nothing reads */
    double arrival;
    int released_ends;
} Message;

/* The messages of which only one end is posted, oldest first. */
static Message *buckets[BUCKETS];

static bool is_eager(const Message *message) {
    return message->ends[SEND].bytes <= MOST_EAGER_BYTES;
}

static void complete(Message *message, End end, double time) {
    message->ends[end].complete = time;
    if (message->ends[end].is_awaited) {
        rank_wake(message->envelope.ranks[end], time);
    }
}

static void deliver_if_due(Message *message) {
    const Request *receive = &message->ends[RECEIVE];
    if (!receive->message || isinf(message->arrival)) {
        return;
    }
    EXPECT(message->ends[SEND].bytes <= receive->bytes);
    if (message->contents && !is_reserved(receive->data)) {
        memcpy(receive->data, message->contents, (size_t)message->ends[SEND].bytes);
    }
    complete(message, RECEIVE, fmax(message->arrival, receive->posted));
}

static void arrive(void *flow) {
    Message *message = flow;
    message->arrival = events_now();
    if (!is_eager(message)) {
        complete(message, SEND, message->arrival);
    }
    deliver_if_due(message);
}

static Message *new_message(const Envelope *envelope) {
    Message *message = malloc(sizeof *message);
    EXPECT(message);
    *message = (Message){
        .flow = {host_of(envelope->ranks[SEND]), host_of(envelope->ranks[RECEIVE]), 0, arrive},
        .envelope = *envelope,
        .arrival = INFINITY};
    return message;
}

static bool awaits(const Message *message, const Envelope *envelope, End end) {
    const Envelope *own = &message->envelope;
    return !message->ends[end].message && own->group == envelope->group &&
           own->ranks[SEND] == envelope->ranks[SEND] &&
           own->ranks[RECEIVE] == envelope->ranks[RECEIVE] && own->tag == envelope->tag;
}

static Message *match(const Envelope *envelope, End end) {
    const uint64_t hash = hash_add(
        hash_add(hash_add(0, envelope->ranks[SEND]), envelope->ranks[RECEIVE]), envelope->tag);
    Message **link = &buckets[hash % BUCKETS];
    while (*link && !awaits(*link, envelope, end)) {
        link = &(*link)->next;
    }
    Message *found = *link;
    *link = found ? found->next : new_message(envelope);
    return found ? found : *link;
}

static Request *post(End end, void *data, int64_t bytes, int peer, int tag, MPI_Comm comm) {
    Envelope envelope = {.group = group_identity(comm), .tag = tag};
    envelope.ranks[end] = rank_number();
    envelope.ranks[end == SEND ? RECEIVE : SEND] = world_rank(comm, peer);
    Message *message = match(&envelope, end);
    rank_spend(message->flow.source == message->flow.target ? SECONDS_PER_HOST_POST
                                                            : SECONDS_PER_NETWORK_POST);
    message->ends[end] = (Request){message, data, bytes, rank_clock(), INFINITY, false};
    return &message->ends[end];
}

/* The sender announces a long message, and the receiver then asks for it. */
static void fetch_if_due(Message *message) {
    const Request *ends = message->ends;
    if (ends[SEND].message && ends[RECEIVE].message && !is_eager(message)) {
        const double latency = network_latency(&message->flow);
        network_carry(&message->flow,
                      fmax(ends[SEND].posted + latency, ends[RECEIVE].posted) + latency);
    }
}

static void start_send(Request *send) {
    Message *message = send->message;
    message->flow.bytes = send->bytes;
    if (send->bytes > 0 && !is_reserved(send->data)) {
        message->contents = memcpy(test_allocate(send->bytes, 1), send->data, (size_t)send->bytes);
    }
    if (is_eager(message)) {
        send->complete = send->posted;
        network_carry(&message->flow, send->posted);
    }
    fetch_if_due(message);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request) {
    *request = MPI_REQUEST_NULL;
    if (peer != MPI_PROC_NULL) {
        *request = post(SEND, (void *)data, (int64_t)count * type_bytes(type), peer, tag, comm);
        start_send(*request);
    }
    return MPI_SUCCESS;
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request) {
    *request = MPI_REQUEST_NULL;
    if (peer != MPI_PROC_NULL) {
        *request = post(RECEIVE, data, (int64_t)count * type_bytes(type), peer, tag, comm);
        fetch_if_due((*request)->message);
        deliver_if_due((*request)->message);
    }
    return MPI_SUCCESS;
}

static void await_and_release(Request *request) {
    if (isinf(request->complete)) {
        request->is_awaited = true;
        rank_sleep();
    }
    rank_spend(fmax(request->complete - rank_clock(), 0));
    Message *message = request->message;
    if (++message->released_ends == ENDS) {
        free(message->contents);
        free(message);
    }
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
    (void)status;
    if (*request) {
        await_and_release(*request);
        *request = MPI_REQUEST_NULL;
    }
    return MPI_SUCCESS;
}

int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses) {
    for (int index = 0; index < count; index++) {
        MPI_Wait(&requests[index], statuses);
    }
    return MPI_SUCCESS;
}

static bool all_complete(int count, const MPI_Request *requests) {
    for (int index = 0; index < count; index++) {
        if (requests[index] && requests[index]->complete > rank_clock()) {
            return false;
        }
    }
    return true;
}

int MPI_Testall(int count, MPI_Request *requests, int *are_complete, MPI_Status *statuses) {
    rank_spend(SECONDS_PER_TEST);
    /* The answer can be no only after the events have caught up with this rank. */
    if (!all_complete(count, requests)) {
        rank_wake(rank_number(), rank_clock());
        rank_sleep();
    }
    *are_complete = all_complete(count, requests);
    return *are_complete ? MPI_Waitall(count, requests, statuses) : MPI_SUCCESS;
}

int MPI_Abort(MPI_Comm comm, int code) {
    (void)comm;
    exit(code);
}

int MPI_Iprobe(int peer, int tag, MPI_Comm comm, int *has_arrived, MPI_Status *status) {
    (void)peer, (void)tag, (void)status;
    *has_arrived = 0;
    return MPI_Abort(comm, EXIT_FAILURE);
}

int MPI_Test(MPI_Request *request, int *is_complete, MPI_Status *status) {
    return MPI_Testall(1, request, is_complete, status);
}
