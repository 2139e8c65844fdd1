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
} Parcel;

/* Collective on the context's ranks. False on all of them if one has no memory to spare. */
bool parcel_pack(MPI_Comm ranks, weft_context *context, AnyMatrix matrix, Parcel *parcel);

/* Collective on the same ranks. The type, shape and block sizes of a block-sparse matrix must be
 * those that were packed, but it may be laid out in any way. */
Outcome parcel_unpack(MPI_Comm ranks, weft_context *context, const Parcel *parcel,
                      AnyMatrix matrix);

void parcel_free(Parcel *parcel);
