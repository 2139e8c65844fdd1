#include "dropin/failure.h"

#include <stdio.h>
#include <stdlib.h>

void call_abort(const Call *call, const char *cause) {
    call_abort_together(call, MPI_COMM_SELF, cause);
}

void call_abort_together(const Call *call, MPI_Comm communicator, const char *cause) {
    int rank = 0;
    MPI_Comm_rank(communicator, &rank);
    if (rank == 0) {
        fprintf(stderr, "weft: %s: %s\n", call_name(call), cause);
    }
    MPI_Barrier(communicator); /* or another rank's abort could cut the line off */
    call_end_program(call);
    abort();
}

void *call_allocate(const Call *call, int64_t count, int64_t size) {
    void *memory = calloc((size_t)count, (size_t)size);
    if (!memory) {
        call_abort(call, "out of memory");
    }
    return memory;
}
