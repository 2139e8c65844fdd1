/* Stands in for NCCL, on the stand-in for CUDA and over MPI_COMM_WORLD.
 *
 * A group runs only when something waits for its stream. It then holds the stream until all of its
 * messages have moved, and none is buffered: so groups in an order that could deadlock do. There
 * are no tags, and the two ends of a message must have one size. A group reads what it sends before
 * anything arrives. Two ranks cannot have one device. With FAKE_CUDA_MODE at NO_PEERS, no
 * communicator can be made. */
#ifdef WEFT_HAS_CUDA
#include "comm/nccl_interface.h"
#include "fake_cuda.h"

#include <mpi.h>
#include <string.h>

enum { MOST_MESSAGES = 64, SYSTEM_ERROR = 2 };

struct ncclComm {
    MPI_Comm ranks;
    int device, unfinished;
};

typedef struct {
    struct ncclComm *comm;
    CUstream stream;
    int count;
    struct {
        char *data;
        int bytes, peer;
        bool is_sent;
    } messages[MOST_MESSAGES];
} Group;

static Group group;
static bool is_open;
static const ncclUniqueId IDENTITY = {"made by one rank, and sent to the others"};

const char *ncclGetErrorString(ncclResult_t result) {
    return result == ncclSuccess ? "no error" : "unhandled system error";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *identity) {
    *identity = IDENTITY;
    return ncclSuccess;
}

static int count_sharers(const struct ncclComm *comm) {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm sharers = MPI_COMM_NULL;
    int count = 0;
    PMPI_Comm_split_type(comm->ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    PMPI_Comm_split(node, comm->device, 0, &sharers);
    PMPI_Comm_size(sharers, &count);
    PMPI_Comm_free(&sharers);
    PMPI_Comm_free(&node);
    return count;
}

ncclResult_t ncclCommInitRank(struct ncclComm **comm, int ranks, ncclUniqueId identity, int rank) {
    RULE(memcmp(&identity, &IDENTITY, sizeof identity) == 0 && rank < ranks);
    if (fake_is_set("NO_PEERS")) {
        return (ncclResult_t)SYSTEM_ERROR;
    }
    struct ncclComm *made = malloc(sizeof *made);
    RULE(made);
    *made = (struct ncclComm){.device = fake_current_device()};
    PMPI_Comm_split(MPI_COMM_WORLD, 0, rank, &made->ranks);
    RULE(count_sharers(made) == 1);
    *comm = made;
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(struct ncclComm *comm) {
    RULE(comm->unfinished == 0 && comm->device == fake_current_device());
    PMPI_Comm_free(&comm->ranks);
    free(comm);
    return ncclSuccess;
}

ncclResult_t ncclGroupStart(void) {
    RULE(!is_open);
    is_open = true;
    group.count = 0;
    return ncclSuccess;
}

static ncclResult_t add(bool is_sent, const void *data, size_t bytes, int peer,
                        struct ncclComm *comm, CUstream stream) {
    RULE(is_open && group.count < MOST_MESSAGES && comm->device == fake_current_device());
    RULE(group.count == 0 || (group.comm == comm && group.stream == stream));
    group.comm = comm;
    group.stream = stream;
    group.messages[group.count++] = (__typeof__(*group.messages)){
        fake_memory((CUdeviceptr)data, bytes), (int)bytes, peer, is_sent};
    return ncclSuccess;
}

ncclResult_t ncclSend(const void *data, size_t count, ncclDataType_t type, int peer,
                      struct ncclComm *comm, CUstream stream) {
    RULE(type == ncclInt8);
    return add(true, data, count, peer, comm, stream);
}

ncclResult_t ncclRecv(void *data, size_t count, ncclDataType_t type, int peer,
                      struct ncclComm *comm, CUstream stream) {
    RULE(type == ncclInt8);
    return add(false, data, count, peer, comm, stream);
}

static void run(const void *note) {
    const Group *self = note;
    MPI_Request requests[MOST_MESSAGES];
    MPI_Status statuses[MOST_MESSAGES];
    void *copies[MOST_MESSAGES];
    for (int i = 0; i < self->count; i++) {
        copies[i] = malloc((size_t)self->messages[i].bytes);
        RULE(copies[i]);
        memcpy(copies[i], self->messages[i].data, (size_t)self->messages[i].bytes);
    }
    for (int i = 0; i < self->count; i++) {
        const __typeof__(*self->messages) *message = &self->messages[i];
        if (message->is_sent) {
            PMPI_Issend(copies[i], message->bytes, MPI_BYTE, message->peer, 0, self->comm->ranks,
                        &requests[i]);
        } else {
            PMPI_Irecv(message->data, message->bytes, MPI_BYTE, message->peer, 0, self->comm->ranks,
                       &requests[i]);
        }
    }
    PMPI_Waitall(self->count, requests, statuses);
    for (int i = 0; i < self->count; i++) {
        int bytes = self->messages[i].bytes;
        if (!self->messages[i].is_sent) {
            PMPI_Get_count(&statuses[i], MPI_BYTE, &bytes);
        }
        RULE(bytes == self->messages[i].bytes);
        free(copies[i]);
    }
    self->comm->unfinished--;
}

ncclResult_t ncclGroupEnd(void) {
    RULE(is_open);
    is_open = false;
    if (group.count > 0) {
        group.comm->unfinished++;
        fake_queue(group.stream, run, &group, sizeof group);
    }
    return ncclSuccess;
}
#endif
