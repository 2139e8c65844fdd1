/* CP2K's DBM as a contender, loaded from libcp2k.so. It gets the same blocks on the same ranks. */
#pragma once

#include "sparse/matrices.h"

typedef struct {
    void (*start)(void);
    void (*distribution_new)(void **distribution, int communicator, int rows, int columns,
                             const int *row_owners, const int *column_owners);
    void (*distribution_release)(void *distribution);
    void (*create)(void **matrix, void *distribution, const char *name, int rows, int columns,
                   const int *row_sizes, const int *column_sizes);
    void (*put_block)(void *matrix, int row, int column, bool adds, const double *values);
    void (*clear)(void *matrix);
    void (*multiply)(bool transpose_a, bool transpose_b, double alpha, const void *a, const void *b,
                     double beta, void *c, bool retains_sparsity, double filter_eps,
                     int64_t *flops);
    void (*release)(void *matrix);
    const char *file;
} DbmLibrary;

/* False if the loaded library is not DBM. */
bool dbm_find(void *handle, DbmLibrary *library);

/* Fails for a job that DBM cannot do. */
Outcome dbm_check_job(const Job *job);

typedef struct {
    const DbmLibrary *library;
    const Sparse *sparse;
    MPI_Comm grid;
    void *matrices[OPERANDS];
    int64_t flops; /* of this rank, in the latest call */
} DbmCall;

/* Collective. C's grid as a Cartesian communicator, which the caller frees. */
MPI_Comm dbm_grid(const Sparse *sparse, MPI_Comm ranks);

/* Collective. */
void dbm_open(DbmCall *call, const DbmLibrary *library, const Sparse *sparse, MPI_Comm ranks);
void dbm_reset_c(const DbmCall *call);
void dbm_run(DbmCall *call);
void dbm_close(DbmCall *call);
