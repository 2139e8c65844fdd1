#include "job/run_size.h"

#include "outcome.h"

static int planned_ranks;

int run_ranks(void) {
    return planned_ranks > 0 ? planned_ranks : size_of(MPI_COMM_WORLD);
}

const char *run_ranks_option(void) {
    return planned_ranks > 0 ? "--ranks" : "mpirun -np";
}

void run_ranks_pretend(int ranks) {
    planned_ranks = ranks;
}
