/* Sharing uses System V segments. Unlike MPI windows they do not count against a container's small
 * /dev/shm, a refusal is an error code and not a later SIGBUS, and one that is marked for removal
 * goes with its last process, however that ends. */
#include "comm/workspace.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/status.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>

/* What a rank tells its neighbours. The token is also written into the segment: ranks in different
 * containers of one node could otherwise take a stranger's segment of that number for it. */
typedef struct {
    int64_t segment, token;
} Address;

/* Growth is collective and loses warm pages, so it takes big strides. */
enum { SMALLEST_WORKSPACE = 1 << 20 };

static int64_t granules_each(const Workspace *workspace) {
    return divide_up(workspace->bytes, GRANULE);
}

static char *attach(int64_t segment, int flags) {
    char *memory = segment < 0 ? NULL : shmat((int)segment, NULL, flags);
    return (intptr_t)memory == -1 ? NULL : memory;
}

static Address create_segment(Workspace *workspace) {
    Address address = {shmget(IPC_PRIVATE, (size_t)workspace->bytes, IPC_CREAT | 0600), 0};
    workspace->memory = attach(address.segment, 0);
    if (address.segment >= 0) {
        shmctl((int)address.segment, IPC_RMID, NULL); /* Linux still lets others attach */
    }
    if (!workspace->memory || getrandom(&address.token, sizeof address.token, 0) < 0) {
        return (Address){-1, 0};
    }
    memcpy(workspace->memory, &address.token, sizeof address.token);
    return address;
}

static bool attach_neighbours(Workspace *workspace, const Communicator *comm,
                              const Address *addresses) {
    for (int rank = 0; rank < comm->node_ranks; rank++) {
        const Address *address = &addresses[rank];
        char *memory = workspace->neighbours[rank] = attach(address->segment, SHM_RDONLY);
        if (!memory || memcmp(memory, &address->token, sizeof address->token) != 0) {
            return false;
        }
    }
    return true;
}

static Visits *allocate_visits(const Workspace *workspace, int neighbours) {
    const size_t bytes_each = sizeof(int) + (size_t)granules_each(workspace);
    Visits *visits = calloc(sizeof *visits + (size_t)neighbours * bytes_each, 1);
    if (visits) {
        visits->is_visited = (bool *)(visits->readers + neighbours);
    }
    return visits;
}

static weft_status allocate_shared(Workspace *workspace, const Communicator *comm) {
    workspace->neighbours = calloc((size_t)comm->node_ranks, sizeof(char *));
    workspace->visits = allocate_visits(workspace, comm->node_ranks);
    Address *addresses = malloc(sizeof(Address) * (size_t)comm->node_ranks);
    weft_status status = comm_agree(comm, workspace->neighbours && workspace->visits && addresses
                                              ? WEFT_OK
                                              : FAIL(WEFT_ERROR_MEMORY, "out of memory"));
    if (status == WEFT_OK) {
        const Address own = create_segment(workspace);
        MPI_Allgather(&own, 2, MPI_INT64_T, addresses, 2, MPI_INT64_T, comm->node);
        status = comm_agree(comm, attach_neighbours(workspace, comm, addresses)
                                      ? WEFT_OK
                                      : FAIL(WEFT_ERROR_UNAVAILABLE, "no shared memory"));
    }
    free(addresses);
    return status;
}

static weft_status allocate_private(Workspace *workspace, const Communicator *comm) {
    workspace->memory = memory_allocate(workspace->bytes);
    return comm_agree(comm, workspace->memory
                                ? WEFT_OK
                                : FAIL(WEFT_ERROR_MEMORY,
                                       "rank %d cannot allocate %" PRId64 " bytes of workspace",
                                       comm->rank, workspace->bytes));
}

static int64_t count_visited(const bool *is_visited, int64_t granules) {
    int64_t count = 0;
    for (int64_t granule = 0; granule < granules; granule++) {
        count += is_visited[granule];
    }
    return count;
}

static void forget_neighbour(const Workspace *workspace, int neighbour) {
    bool *is_visited = workspace->visits->is_visited + neighbour * granules_each(workspace);
    const int64_t count = count_visited(is_visited, granules_each(workspace));
    if (count > 0) {
        /* The data stays: it is the neighbour's, and reading it again only maps it again. */
        madvise(workspace->neighbours[neighbour], (size_t)workspace->bytes, MADV_DONTNEED);
        memset(is_visited, 0, (size_t)granules_each(workspace));
        workspace->visits->count -= count;
    }
}

/* Rounds visit the neighbours in a cycle, so the one that was read longest ago is needed next. Lots
 * are drawn instead. Those that are being read go last, since their pages come straight back. */
static void make_room(const Workspace *workspace, int neighbours, int64_t granules) {
    Visits *visits = workspace->visits;
    visits->lot = hash_add(visits->lot, 1);
    for (int i = 0; i < 2 * neighbours && visits->count + granules > visits->allowed; i++) {
        const int neighbour = (int)((visits->lot % (uint64_t)neighbours + i) % neighbours);
        if (visits->readers[neighbour] == 0 || i >= neighbours) {
            forget_neighbour(workspace, neighbour);
        }
    }
}

void workspace_visit(const Workspace *workspace, const Communicator *comm, int peer, int64_t offset,
                     int64_t bytes) {
    Visits *visits = workspace->visits;
    const int neighbour = comm_node_rank(comm, peer);
    bool *is_visited = visits->is_visited + neighbour * granules_each(workspace) + offset / GRANULE;
    const int64_t granules = divide_up(offset + bytes, GRANULE) - offset / GRANULE;
    const int64_t missing = granules - count_visited(is_visited, granules);
    if (missing > 0 && visits->count + missing > visits->allowed) {
        make_room(workspace, comm->node_ranks, granules);
    }
    visits->count += granules - count_visited(is_visited, granules);
    memset(is_visited, true, (size_t)granules);
    visits->readers[neighbour]++;
}

void workspace_leave(const Workspace *workspace, const Communicator *comm, int peer) {
    workspace->visits->readers[comm_node_rank(comm, peer)]--;
}

/* Half of the limit is left for visits, unless the call needs more. */
int64_t workspace_first_bytes(int64_t bytes, int64_t limit) {
    return bytes == 0 ? 0 : larger(bytes, smaller(SMALLEST_WORKSPACE, limit / 2));
}

static weft_status resize(Workspace *workspace, const Communicator *comm, int64_t bytes,
                          int64_t limit, bool shared) {
    const int64_t generous = smaller(workspace->bytes + workspace->bytes / 2, limit / 2);
    workspace_release(workspace, comm);
    if (bytes == 0) {
        return WEFT_OK;
    }
    workspace->bytes = larger(workspace_first_bytes(bytes, limit), generous);
    workspace->shared = shared;
    const weft_status status =
        shared ? allocate_shared(workspace, comm) : allocate_private(workspace, comm);
    if (status != WEFT_OK) {
        workspace_release(workspace, comm);
    }
    return status;
}

weft_status workspace_reserve(Workspace *workspace, const Communicator *comm, int64_t bytes,
                              int64_t limit, bool shared) {
    if (bytes > workspace->bytes || workspace->bytes > limit || workspace->shared != shared) {
        TRY(resize(workspace, comm, bytes, limit, shared));
    }
    if (workspace->visits) {
        workspace->visits->allowed = (limit - workspace->bytes) / GRANULE;
    }
    return WEFT_OK;
}

void workspace_release(Workspace *workspace, const Communicator *comm) {
    for (int rank = 0; workspace->neighbours && rank < comm->node_ranks; rank++) {
        if (workspace->neighbours[rank]) {
            shmdt(workspace->neighbours[rank]);
        }
    }
    free(workspace->neighbours);
    free(workspace->visits);
    if (!workspace->shared) {
        memory_release(workspace->memory, workspace->bytes);
    } else if (workspace->memory) {
        shmdt(workspace->memory);
    }
    memset(workspace, 0, sizeof *workspace);
}
