#include "support/mpi_spy.h"

#include <mpi.h>

#define EXPORT __attribute__((visibility("default")))

MpiSpy mpi_spy;

EXPORT int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag,
                     MPI_Comm ranks, MPI_Request *request) {
    int size = 0;
    int rank = 0;
    PMPI_Type_size(type, &size);
    PMPI_Comm_rank(ranks, &rank);
    mpi_spy.sends++;
    mpi_spy.sent_bytes += (int64_t)count * size;
    mpi_spy.sends_to_self += peer == rank;
    return (mpi_spy.synchronous ? PMPI_Issend : PMPI_Isend)(data, count, type, peer, tag, ranks,
                                                            request);
}

EXPORT int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                         MPI_Comm ranks) {
    mpi_spy.collectives++;
    return PMPI_Allreduce(from, to, count, type, op, ranks);
}

EXPORT int MPI_Ibarrier(MPI_Comm ranks, MPI_Request *request) {
    mpi_spy.collectives++;
    return PMPI_Ibarrier(ranks, request);
}

EXPORT int MPI_Comm_dup(MPI_Comm ranks, MPI_Comm *copy) {
    mpi_spy.live_communicators++;
    return PMPI_Comm_dup(ranks, copy);
}

EXPORT int MPI_Comm_split_type(MPI_Comm ranks, int type, int key, MPI_Info info, MPI_Comm *part) {
    mpi_spy.live_communicators++;
    if (mpi_spy.ranks_per_node > 0) {
        int rank = 0;
        int size = 0;
        PMPI_Comm_rank(ranks, &rank);
        PMPI_Comm_size(ranks, &size);
        const int nodes = (size - 1) / mpi_spy.ranks_per_node + 1;
        return PMPI_Comm_split(
            ranks, mpi_spy.deals_ranks ? rank % nodes : rank / mpi_spy.ranks_per_node, key, part);
    }
    return PMPI_Comm_split_type(ranks, type, key, info, part);
}

EXPORT int MPI_Comm_free(MPI_Comm *ranks) {
    mpi_spy.live_communicators--;
    return PMPI_Comm_free(ranks);
}
