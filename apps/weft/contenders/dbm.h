/* What DBM and DBCSR have in common as contenders. Both get Weft's blocks on the same ranks. */
#pragma once

#include "contenders/contenders.h"

Outcome dbm_check_job(const Job *job);
double dbm_bytes(const Job *job, int rank);

/* Such a library must start only once, and sizes its tables for the threads that it then finds.
 * This gives OpenMP no more than those, and says whether `start` is yet to be called. */
bool dbm_prepare_threads(const void *start, const Job *job);

/* Collective. C's grid as a Cartesian communicator, which the caller frees. */
MPI_Comm dbm_grid(const Case *run);

/* An operand's blocks: their counts, sizes and owners, for rows and for columns. */
typedef struct {
    int counts[2];
    const int *sizes[2];
    int *owners[2]; /* for the caller to free */
} DbmBlocking;

DbmBlocking dbm_blocking(const Sparse *sparse, int operand);
