/* Loading matrices. Parsing is slow, so what a text file held is kept while the next operand or
 * case reads it too. That makes a sweep of six cases on one file 1.5 to 2 times as fast. */
#pragma once

#include "job/job.h"

/* One of the two. */
typedef struct {
    weft_matrix *dense;
    weft_sparse *sparse;
} DenseOrSparse;

/* A rank's part of a matrix in plain arrays, where it outlives the context of its case. */
typedef struct {
    char *values;

    /* Of a block-sparse matrix: the blocks whose values lie there end to end, and its layout. */
    int64_t block_count;
    int (*blocks)[2];
    int position[2];
    int *owners[2];
} Snapshot;

/* Collective on the context's ranks. False on all of them if one has no memory to spare. */
bool snapshot_pack(MPI_Comm ranks, weft_context *context, DenseOrSparse matrix, Snapshot *snapshot);

/* Collective on the same ranks. The type, shape and block sizes of a block-sparse matrix must be
 * those that were packed, but it may be laid out in any way. */
Outcome snapshot_unpack(MPI_Comm ranks, weft_context *context, const Snapshot *snapshot,
                        DenseOrSparse matrix);

void snapshot_free(Snapshot *snapshot);

/* Before a case runs: the one that follows it, or NULL. */
void inputs_foresee(const Job *next);

/* Collective on the case's ranks. `number` is that of input_file. */
Outcome inputs_load(const Job *job, MPI_Comm ranks, weft_context *context, int number,
                    DenseOrSparse matrix);

/* Drops what is kept, unless this job reads it. */
void inputs_drop(const Job *job);
