#include "comm/link.h"

#include "base/integers.h"
#include "base/library.h"
#include "comm/nccl_interface.h"

#include <dlfcn.h>
#include <stdio.h>

/* A call over a link downloads nothing, which leaves that stream free. */
static const Stream STREAM_MESSAGES = STREAM_DOWNLOAD;

// clang-format off
#define NCCL_FUNCTIONS(X)                                                                          \
    X(ncclCommDestroy) X(ncclCommInitRank) X(ncclGetErrorString) X(ncclGetUniqueId)                \
    X(ncclGroupEnd) X(ncclGroupStart) X(ncclRecv) X(ncclSend)
// clang-format on

static struct { NCCL_FUNCTIONS(LIBRARY_POINTER) } functions;

static weft_status check(const char *function, ncclResult_t code) {
    return code == ncclSuccess ? WEFT_OK
                               : FAIL(WEFT_ERROR_DEVICE, "%s failed: %s", function,
                                      functions.ncclGetErrorString(code));
}

#define NCCL(function, ...) check(#function, functions.function(__VA_ARGS__))

/* NCCL is loaded when it is asked for. Its other functions need the CUDA context of the rank's
 * device to be current. */
static weft_status nccl_load(void) {
#define SYMBOL(function) LIBRARY_SYMBOL(functions, function)
    static const LibrarySymbol symbols[] = {NCCL_FUNCTIONS(SYMBOL){0}};
    static Library library = {"libnccl.so.2", cuda_folder, .symbols = symbols};
    return library_load(&library);
}

/* Collective. After a failure on any rank, none has a communicator. */
static weft_status nccl_connect(const Communicator *comm, struct ncclComm **nccl) {
    ncclUniqueId identity = {0};
    TRY(comm_agree(comm, comm->rank == 0 ? NCCL(ncclGetUniqueId, &identity) : WEFT_OK));
    comm_broadcast(comm, &identity, sizeof identity);
    struct ncclComm *made = NULL;
    const weft_status status = NCCL(ncclCommInitRank, &made, comm->ranks, identity, comm->rank);
    const weft_status agreed = comm_agree(comm, status);
    if (status == WEFT_OK && agreed != WEFT_OK) {
        functions.ncclCommDestroy(made);
    }
    *nccl = agreed == WEFT_OK ? made : NULL;
    return agreed;
}

static weft_status add_to_group(struct ncclComm *nccl, void *stream, const MessageEnd *message) {
    const size_t bytes = (size_t)message->bytes;
    return message->is_sent
               ? NCCL(ncclSend, message->data, bytes, ncclInt8, message->peer, nccl, stream)
               : NCCL(ncclRecv, message->data, bytes, ncclInt8, message->peer, nccl, stream);
}

/* One group for each hop. A group's messages move together, so one that is relayed must have
 * arrived in the group before. */
static weft_status nccl_queue(struct ncclComm *nccl, void *stream, const MessageEnd *messages,
                              int count) {
    int64_t last_hop = 0;
    for (const MessageEnd *message = messages; message < messages + count; message++) {
        last_hop = larger(last_hop, message->hop);
    }
    for (int hop = FIRST_HOP; hop <= last_hop; hop++) {
        TRY(check("ncclGroupStart", functions.ncclGroupStart()));
        for (const MessageEnd *message = messages; message < messages + count; message++) {
            TRY(message->hop == hop ? add_to_group(nccl, stream, message) : WEFT_OK);
        }
        TRY(check("ncclGroupEnd", functions.ncclGroupEnd()));
    }
    return WEFT_OK;
}

void message_post(const Communicator *comm, const MessageEnd *message) {
    if (message->is_sent) {
        MPI_Isend(message->data, (int)message->bytes, MPI_BYTE, message->peer, message->tag,
                  comm->all, message->request);
    } else {
        MPI_Irecv(message->data, (int)message->bytes, MPI_BYTE, message->peer, message->tag,
                  comm->all, message->request);
    }
}

/* Asking is no part of the standard. MPICH and those made from it have one way, Open MPI another.
 */
#ifdef MPIX_GPU_SUPPORT_CUDA
static bool mpi_takes_device_memory(void) {
    int answer = 0;
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &answer);
    return answer;
}
#else
int MPIX_Query_cuda_support(void) __attribute__((weak, visibility("default")));

/* Open MPI 4 tells only how it was built. Whether that is switched on is in a variable. */
static bool mpi_takes_device_memory(void) {
    const bool *is_on = dlsym(RTLD_DEFAULT, "opal_cuda_support");
    return MPIX_Query_cuda_support && MPIX_Query_cuda_support() && (!is_on || *is_on);
}
#endif

weft_status link_find(weft_transport transport) {
    if (transport == WEFT_TRANSPORT_MPI && !mpi_takes_device_memory()) {
        return FAIL(WEFT_ERROR_UNAVAILABLE, "the mpi transport needs a GPU-aware MPI, and this MPI "
                                            "does not say that it supports CUDA");
    }
    if (transport == WEFT_TRANSPORT_NCCL && nccl_load() != WEFT_OK) {
        char reason[STATUS_MESSAGE_BYTES];
        snprintf(reason, sizeof reason, "%s", weft_error_message());
        return FAIL(WEFT_ERROR_UNAVAILABLE, "the nccl transport needs NCCL: %s", reason);
    }
    return WEFT_OK;
}

/* Both libraries find the device by the context that is current. */
static weft_status hold_device(const Link *link, const Communicator *comm, const Device *device) {
    TRY(link_find(link->transport));
    if (!device || !device->api->hold) {
        return FAIL(
            WEFT_ERROR_UNAVAILABLE, "the %s transport needs a cuda device, and rank %d has %s",
            weft_transport_name(link->transport), comm->rank, device ? "an opencl one" : "none");
    }
    if (link->transport == WEFT_TRANSPORT_NCCL && device->sharers_in_context > 1) {
        return FAIL(WEFT_ERROR_UNAVAILABLE,
                    "the nccl transport needs a GPU for each rank, and rank %d is one of %d that "
                    "share %s",
                    comm->rank, device->sharers_in_context, device->facts.name);
    }
    return device->api->hold(device->session);
}

weft_status link_open(Link *link, const Communicator *comm, Device *device, void *buffers) {
    const weft_status held = hold_device(link, comm, device);
    link->comm = comm;
    link->device = held == WEFT_OK ? device : NULL;
    link->buffers = (Workspace){.memory = buffers};
    weft_status status = comm_agree(comm, held);
    if (status == WEFT_OK && link->transport == WEFT_TRANSPORT_NCCL && !link->nccl) {
        status = nccl_connect(comm, &link->nccl);
    }
    if (status != WEFT_OK) {
        link_close(link);
    }
    return status;
}

void link_close(Link *link) {
    if (link->device) {
        link->device->api->let_go();
        link->device = NULL;
    }
}

void link_disconnect(Link *link, Device *device) {
    if (link->nccl && device->api->hold(device->session) == WEFT_OK) {
        functions.ncclCommDestroy(link->nccl);
        device->api->let_go();
    }
    link->nccl = NULL;
}

void link_add(Link *link, const MessageEnd *message) {
    if (message->is_sent && message->hop > FIRST_HOP && !link_relays_ahead(link)) {
        message_post(link->comm, message);
    } else {
        link->messages[link->count++] = *message;
    }
}

/* The probe is there to let MPI move earlier rounds while the device works. */
static void start_with_mpi(const Link *link) {
    Device *device = link->device;
    device_mark(device, STREAM_COMPUTE, &device->order);
    for (bool has_passed = false;
         DEVICE_CALL(device, poll, device->order.handle, &has_passed) && !has_passed;) {
        MPI_Iprobe(MPI_ANY_SOURCE, PAIR_TAG, link->comm->all, &(int){0}, MPI_STATUS_IGNORE);
    }
    for (const MessageEnd *message = link->messages; message < link->messages + link->count;
         message++) {
        message_post(link->comm, message);
    }
}

/* A rank whose device has failed still takes part. If NCCL itself fails, the peers' streams wait
 * for ever and nothing can tell them, so the job ends as it would after an error in MPI. */
static void start_with_nccl(const Link *link, DeviceEvent *moved) {
    Device *device = link->device;
    device_order(device, STREAM_COMPUTE, STREAM_MESSAGES);
    void *stream = device->api->native_stream(device->session, STREAM_MESSAGES);
    if (nccl_queue(link->nccl, stream, link->messages, link->count) != WEFT_OK) {
        fprintf(stderr, "weft: rank %d: %s\n", link->comm->rank, weft_error_message());
        MPI_Abort(link->comm->all, 3);
    }
    device_mark(device, STREAM_MESSAGES, moved);
}

void link_start(Link *link, DeviceEvent *moved) {
    if (link->count > 0 && link->transport == WEFT_TRANSPORT_NCCL) {
        start_with_nccl(link, moved);
    } else if (link->count > 0) {
        start_with_mpi(link);
    }
    link->count = 0;
}
