/* A rank's part of a matrix in plain arrays, where it outlives the context of its case. */
#pragma once

#include "job/job.h"

/* One of the two. */
typedef struct {
    weft_matrix *dense;
    weft_sparse *sparse;
} AnyMatrix;

typedef struct {
    char *values;

    /* Of a block-sparse matrix: the blocks whose values lie there end to end, and its layout. */
    int64_t block_count;
    int (*blocks)[2];
    int position[2];
    int *owners[2];
} Stash;

/* Collective on the context's ranks. False on all of them if one has no memory to spare. */
bool stash_pack(MPI_Comm ranks, weft_context *context, AnyMatrix matrix, Stash *stash);

/* Collective on the same ranks. The type, shape and block sizes of a block-sparse matrix must be
 * those that were packed, but it may be laid out in any way. */
Outcome stash_unpack(MPI_Comm ranks, weft_context *context, const Stash *stash, AnyMatrix matrix);

void stash_free(Stash *stash);
