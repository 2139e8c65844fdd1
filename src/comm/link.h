/* Messages from device to device. While a link is open, pipelines have their buffers in device
 * memory, and the link keeps their rounds in step with the work on STREAM_COMPUTE that fills and
 * reads them.
 *
 * MPI knows nothing of streams, so the host waits for that work before it posts a round. NCCL's
 * groups join a stream, and events order them. NCCL has no tags: it matches two ranks' messages by
 * their order, which is the same at both ends because all ranks start the rounds of all pipelines
 * in one order.
 *
 * Under NCCL too the host waits for earlier rounds, once its launches hold all staging buffers.
 * Meanwhile it does not drive MPI, which its peer might be waiting for. So a call sends either all
 * of its messages over the link, or none. */
#pragma once

#include "backend/device/streams.h"
#include "comm/workspace.h"

/* A message from its origin is on its first hop, and each rank that relays it adds one. */
enum { FIRST_HOP = 1 };

/* One end of a message, ready for MPI or NCCL to carry. */
typedef struct {
    void *data;
    int64_t bytes;
    int peer, hop, tag;
    bool is_sent;
    MPI_Request *request;
} MessageEnd;

void message_post(const Communicator *comm, const MessageEnd *message);

typedef struct {
    weft_transport transport; /* as it was asked for */
    struct ncclComm *nccl;    /* made by the first call that needs it */
    MessageEnd *messages;     /* of the coming round */
    int count;

    const Communicator *comm;
    Device *device; /* NULL while the link is closed */
    Workspace buffers;
} Link;

/* WEFT_ERROR_UNAVAILABLE if this process lacks the transport. */
weft_status link_find(weft_transport transport);

/* Collective. `buffers` is device memory. A rank without a device gives NULL. */
weft_status link_open(Link *link, const Communicator *comm, Device *device, void *buffers);

/* The device must be idle. Closing a link that is not open does nothing. */
void link_close(Link *link);

/* Collective. Ends what lasts from call to call, before the device is closed. */
void link_disconnect(Link *link, Device *device);

/* Whether relays are posted with their round, and not when their messages have arrived. */
static inline bool link_relays_ahead(const Link *link) {
    return link->transport == WEFT_TRANSPORT_NCCL;
}

/* The message's request must be MPI_REQUEST_NULL, and stays so if MPI does not carry it. */
void link_add(Link *link, const MessageEnd *message);

/* The messages move after all that is on STREAM_COMPUTE so far. They have moved when their requests
 * are complete and `moved` has passed. */
void link_start(Link *link, DeviceEvent *moved);
