#include "comm/communicator.h"

#include "base/element.h"
#include "base/integers.h"
#include "base/status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

weft_status comm_open(Communicator *comm, MPI_Comm communicator) {
    *comm = (Communicator){0};
    MPI_Comm_dup(communicator, &comm->all);
    /* After a failed transfer no rank can tell what the others have done. */
    MPI_Comm_set_errhandler(comm->all, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm->all, &comm->rank);
    MPI_Comm_size(comm->all, &comm->ranks);
    MPI_Comm_split_type(comm->all, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &comm->node);
    MPI_Comm_rank(comm->node, &comm->node_rank);
    MPI_Comm_size(comm->node, &comm->node_ranks);
    MPI_Allreduce(&comm->node_ranks, &comm->most_node_ranks, 1, MPI_INT, MPI_MAX, comm->all);

    comm->nodes = calloc(2 * (size_t)comm->ranks + (size_t)comm->node_ranks, sizeof(int));
    TRY(comm_agree(comm, comm->nodes ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory")));
    comm->places = comm->nodes + comm->ranks;
    comm->node_members = comm->places + comm->ranks;
    MPI_Allgather(&comm->rank, 1, MPI_INT, comm->node_members, 1, MPI_INT, comm->node);
    MPI_Allgather(comm->node_members, 1, MPI_INT, comm->nodes, 1, MPI_INT, comm->all);
    return WEFT_OK;
}

void comm_close(Communicator *comm) {
    free(comm->nodes);
    MPI_Comm_free(&comm->node);
    MPI_Comm_free(&comm->all);
}

static int compare_ranks(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

int comm_node_rank(const Communicator *comm, int rank) {
    const int *found =
        bsearch(&rank, comm->node_members, (size_t)comm->node_ranks, sizeof rank, compare_ranks);
    return found ? (int)(found - comm->node_members) : -1;
}

static weft_status share_failure(const Communicator *comm, int failed_rank, weft_status status) {
    struct {
        weft_status status;
        char message[STATUS_MESSAGE_BYTES];
    } failure = {status, ""};
    snprintf(failure.message, sizeof failure.message, "%s", weft_error_message());
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, failed_rank, comm->all);
    return FAIL(failure.status, "%s", failure.message);
}

weft_status comm_vote(const Communicator *comm, weft_status status, uint64_t signature,
                      int64_t *numbers, int count) {
    if (comm->ranks == 1) {
        return status;
    }
    /* One reduction finds the lowest failed rank and the smallest and largest signature. */
    const int64_t mark = (int64_t)(signature >> 1);
    int64_t least[3 + MOST_VOTED_NUMBERS] = {status == WEFT_OK ? comm->ranks : comm->rank, mark,
                                             -mark};
    for (int i = 0; i < count; i++) {
        least[3 + i] = numbers[i];
    }
    /* Always as many, in case ranks have come here from different calls. */
    comm_least(comm, least, 3 + MOST_VOTED_NUMBERS);
    for (int i = 0; i < count; i++) {
        numbers[i] = least[3 + i];
    }
    if (least[0] < comm->ranks) {
        return share_failure(comm, (int)least[0], status);
    }
    if (least[1] != -least[2]) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "ranks passed different sizes, layouts, scalars or options to one call");
    }
    return WEFT_OK;
}

void comm_broadcast(const Communicator *comm, void *data, int bytes) {
    MPI_Bcast(data, bytes, MPI_BYTE, 0, comm->all);
}

static void combine(const Communicator *comm, void *numbers, int count, MPI_Datatype type,
                    MPI_Op operation) {
    if (comm->ranks > 1) {
        MPI_Allreduce(MPI_IN_PLACE, numbers, count, type, operation, comm->all);
    }
}

void comm_sum(const Communicator *comm, int64_t *numbers, int count) {
    combine(comm, numbers, count, MPI_INT64_T, MPI_SUM);
}

void comm_most(const Communicator *comm, int64_t *numbers, int count) {
    combine(comm, numbers, count, MPI_INT64_T, MPI_MAX);
}

void comm_least(const Communicator *comm, int64_t *numbers, int count) {
    combine(comm, numbers, count, MPI_INT64_T, MPI_MIN);
}

void comm_unite(const Communicator *comm, uint64_t *bits, int words) {
    combine(comm, bits, words, MPI_INT64_T, MPI_BOR);
}

void comm_sum_ints(const Communicator *comm, int *numbers, int count) {
    combine(comm, numbers, count, MPI_INT, MPI_SUM);
}

void comm_most_reals(const Communicator *comm, double *numbers, int count) {
    combine(comm, numbers, count, MPI_DOUBLE, MPI_MAX);
}

void comm_sum_reals(const Communicator *comm, double *numbers, int count) {
    combine(comm, numbers, count, MPI_DOUBLE, MPI_SUM);
    comm_broadcast(comm, numbers, count * (int)sizeof *numbers);
}

static void sum_in_parts(const Communicator *comm, char *data, int64_t bytes, MPI_Datatype type,
                         int size) {
    enum { PART_BYTES = 8 << 20 };
    for (int64_t done = 0; done < bytes; done += PART_BYTES) {
        combine(comm, data + done, (int)smaller(bytes - done, PART_BYTES) / size, type, MPI_SUM);
    }
}

void comm_sum_elements(const Communicator *comm, weft_type type, void *values, int64_t count) {
    const int size = elements[type].bytes / (1 + elements[type].is_complex);
    sum_in_parts(comm, values, count * elements[type].bytes,
                 size == sizeof(float) ? MPI_FLOAT : MPI_DOUBLE, size);
}

void comm_merge(const Communicator *comm, void *data, int64_t bytes) {
    sum_in_parts(comm, data, bytes, MPI_INT, sizeof(int));
}

/* Without their signs, the bits of numbers rise as the numbers do, and NaN's are the highest. */
void comm_most_magnitude(const Communicator *comm, double *magnitude) {
    int64_t bits = 0;
    memcpy(&bits, magnitude, sizeof bits);
    bits &= INT64_MAX;
    comm_most(comm, &bits, 1);
    memcpy(magnitude, &bits, sizeof bits);
}

int64_t comm_sum_before(const Communicator *comm, int64_t number) {
    int64_t sum = 0;
    MPI_Scan(&number, &sum, 1, MPI_INT64_T, MPI_SUM, comm->all);
    return sum - number;
}

void comm_send(const Communicator *comm, int rank, const void *data, int bytes) {
    MPI_Send(data, bytes, MPI_BYTE, rank, PAIR_TAG, comm->all);
}

void comm_receive(const Communicator *comm, int rank, void *data, int bytes) {
    MPI_Recv(data, bytes, MPI_BYTE, rank, PAIR_TAG, comm->all, MPI_STATUS_IGNORE);
}
