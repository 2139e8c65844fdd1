/* Preloaded into weft. Every 1000th case, each rank prints its live MPI objects and its memory. */
#include <malloc.h>
#include <mpi.h>
#include <stdio.h>
#include <sys/resource.h>

#define EXPORT __attribute__((visibility("default")))

static long live_objects;

/* The command splits off the ranks of each case. */
EXPORT int MPI_Comm_split(MPI_Comm ranks, int colour, int key, MPI_Comm *part) {
    static long cases;
    if (ranks == MPI_COMM_WORLD && ++cases % 1000 == 0) {
        struct rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        int rank = 0;
        PMPI_Comm_rank(ranks, &rank);
        fprintf(stderr, "census %d %ld %zu %ld\n", rank, live_objects, mallinfo2().uordblks,
                usage.ru_maxrss * 1024);
    }
    const int status = PMPI_Comm_split(ranks, colour, key, part);
    live_objects += *part != MPI_COMM_NULL;
    return status;
}

#define COUNTED(change, name, parameters, arguments)                                               \
    EXPORT int name parameters {                                                                   \
        live_objects += (change);                                                                  \
        return P##name arguments;                                                                  \
    }

// clang-format off
COUNTED(1, MPI_Comm_dup, (MPI_Comm ranks, MPI_Comm *copy), (ranks, copy))
COUNTED(1, MPI_Comm_split_type, (MPI_Comm ranks, int type, int key, MPI_Info info, MPI_Comm *part),
        (ranks, type, key, info, part))
COUNTED(-1, MPI_Comm_free, (MPI_Comm *ranks), (ranks))
COUNTED(1, MPI_Type_commit, (MPI_Datatype *type), (type))
COUNTED(-1, MPI_Type_free, (MPI_Datatype *type), (type))
// clang-format on

EXPORT int MPI_Finalize(void) {
    fprintf(stderr, "left %ld\n", live_objects);
    return PMPI_Finalize();
}
