/* Communicators and their collectives. A multiply has few, all of a few bytes, so each takes the
 * time of recursive doubling on idle links from when its last rank has come. */
#include "cluster.h"
#include "costs.h"
#include "support/expect.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A rank's arguments to a collective. */
typedef struct {
    const void *input;
    void *output;
    int count;
    MPI_Datatype type;
    MPI_Op op;
    int rank, root, colour, key;
} Call;

/* Groups live until the process ends, which keeps their identities apart. */
typedef struct {
    int size, arrived;
    int *members;
    Call *calls;
    double latest;
} Group;

typedef struct Membership {
    Group *group;
    int rank;
} Membership;

char cluster_in_place;

int type_bytes(MPI_Datatype type) {
    return type == MPI_BYTE                       ? 1
           : type == MPI_INT || type == MPI_FLOAT ? (int)sizeof(int)
                                                  : (int)sizeof(int64_t);
}

int world_rank(MPI_Comm comm, int rank) {
    EXPECT(rank >= 0 && rank < comm->group->size);
    return comm->group->members[rank];
}

const void *group_identity(MPI_Comm comm) {
    return comm->group;
}

/* Returns its memberships, by rank. */
static Membership *new_group(int size) {
    Group *group = test_allocate(1, sizeof *group);
    *group = (Group){.size = size,
                     .members = test_allocate(size, sizeof(int)),
                     .calls = test_allocate(size, sizeof(Call))};
    Membership *memberships = test_allocate(size, sizeof *memberships);
    for (int rank = 0; rank < size; rank++) {
        group->members[rank] = rank;
        memberships[rank] = (Membership){group, rank};
    }
    return memberships;
}

MPI_Comm cluster_world(void) {
    static Membership *world;
    world = world ? world : new_group(cluster_ranks());
    return &world[rank_number()];
}

static double doubling_seconds(const Group *group) {
    double seconds = 0;
    for (int distance = 1; distance < group->size; distance *= 2) {
        seconds += host_of(group->members[0]) == host_of(group->members[distance])
                       ? HOST_LATENCY + 2 * SECONDS_PER_HOST_POST
                       : NETWORK_LATENCY + 2 * SECONDS_PER_NETWORK_POST;
    }
    return seconds;
}

/* The last rank to come does the work of all. */
static int meet(MPI_Comm comm, Call call, void (*work)(const Group *)) {
    Group *group = comm->group;
    call.rank = comm->rank;
    group->calls[comm->rank] = call;
    group->latest = fmax(group->latest, rank_clock());
    if (++group->arrived == group->size) {
        group->arrived = 0;
        work(group);
        const double end = group->latest + doubling_seconds(group);
        for (int rank = 0; rank < group->size; rank++) {
            rank_wake(group->members[rank], end);
        }
    }
    rank_sleep();
    return MPI_SUCCESS;
}

static size_t call_bytes(const Call *call) {
    return (size_t)call->count * (size_t)type_bytes(call->type);
}

static void spread(const Group *group, const void *data, size_t bytes) {
    for (int rank = 0; rank < group->size; rank++) {
        memmove(group->calls[rank].output, data, bytes);
    }
}

static void broadcast(const Group *group) {
    spread(group, group->calls[group->calls->root].output, call_bytes(group->calls));
}

static void gather(const Group *group) {
    const size_t bytes = call_bytes(group->calls);
    char *all = group->calls->output;
    for (int rank = 0; rank < group->size; rank++) {
        memcpy(all + (size_t)rank * bytes, group->calls[rank].input, bytes);
    }
    spread(group, all, (size_t)group->size * bytes);
}

#define COMBINED(op, a, b)                                                                         \
    ((op) == MPI_SUM ? (a) + (b) : ((op) == MPI_MIN) == ((a) < (b)) ? (a) : (b))

static void combine(const Call *call, void *result, int i) {
    EXPECT(call->type != MPI_FLOAT && (call->op == MPI_BOR) == (call->type == MPI_BYTE));
    if (call->type == MPI_BYTE) {
        ((unsigned char *)result)[i] |= ((const unsigned char *)call->input)[i];
    } else if (call->type == MPI_INT) {
        int *own = result;
        own[i] = COMBINED(call->op, own[i], ((const int *)call->input)[i]);
    } else if (call->type == MPI_INT64_T) {
        int64_t *own = result;
        own[i] = COMBINED(call->op, own[i], ((const int64_t *)call->input)[i]);
    } else {
        double *own = result;
        own[i] = COMBINED(call->op, own[i], ((const double *)call->input)[i]);
    }
}

static void reduce(const Group *group) {
    const Call *first = group->calls;
    memmove(first->output, first->input, call_bytes(first));
    for (int rank = 1; rank < group->size; rank++) {
        for (int i = 0; i < first->count; i++) {
            combine(&group->calls[rank], first->output, i);
        }
    }
    spread(group, first->output, call_bytes(first));
}

static int compare_calls(const void *first, const void *second) {
    const Call *a = first;
    const Call *b = second;
    if (a->colour != b->colour) {
        return a->colour - b->colour;
    }
    return a->key != b->key ? a->key - b->key : a->rank - b->rank;
}

static void form_part(const Group *whole, const Call *calls, int size) {
    Membership *memberships = new_group(size);
    for (int rank = 0; rank < size; rank++) {
        memberships->group->members[rank] = whole->members[calls[rank].rank];
        *(MPI_Comm *)calls[rank].output = &memberships[rank];
    }
}

static void split(const Group *group) {
    Call *calls = group->calls;
    qsort(calls, (size_t)group->size, sizeof *calls, compare_calls);
    for (int begin = 0, end = 1; end <= group->size; end++) {
        if (end == group->size || calls[end].colour != calls[begin].colour) {
            form_part(group, calls + begin, end - begin);
            begin = end;
        }
    }
}

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    return meet(comm, (Call){NULL, data, count, type, .root = root}, broadcast);
}

int MPI_Barrier(MPI_Comm comm) {
    return MPI_Bcast(&(char){0}, 0, MPI_BYTE, 0, comm);
}

int MPI_Allreduce(const void *own, void *result, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
    const void *input = own == MPI_IN_PLACE ? result : own;
    return meet(comm, (Call){input, result, count, type, .op = op}, reduce);
}

int MPI_Allgather(const void *own, int count, MPI_Datatype type, void *all, int count_each,
                  MPI_Datatype type_each, MPI_Comm comm) {
    EXPECT(own != MPI_IN_PLACE && count == count_each && type == type_each);
    return meet(comm, (Call){own, all, count, .type = type}, gather);
}

int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm *part) {
    return meet(comm, (Call){.output = part, .colour = colour, .key = key}, split);
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, int info, MPI_Comm *part) {
    (void)type, (void)info;
    return MPI_Comm_split(comm, host_of(rank_number()), key, part);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy) {
    return MPI_Comm_split(comm, 0, 0, copy);
}

int MPI_Comm_free(MPI_Comm *comm) {
    *comm = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

int MPI_Comm_rank(MPI_Comm comm, int *rank) {
    *rank = comm->rank;
    return MPI_SUCCESS;
}

int MPI_Comm_size(MPI_Comm comm, int *size) {
    *size = comm->group->size;
    return MPI_SUCCESS;
}

int MPI_Comm_test_inter(MPI_Comm comm, int *answer) {
    (void)comm;
    *answer = false;
    return MPI_SUCCESS;
}

int MPI_Comm_set_errhandler(MPI_Comm comm, int handler) {
    (void)comm, (void)handler;
    return MPI_SUCCESS;
}
