/* The block-sparse matrices of one case. */
#pragma once

#include "sparse/cuts.h"

typedef struct {
    const Job *job;
    weft_context *context;
    weft_grid *const *grids;
    Cut cuts[SIZES];
    weft_sparse *matrices[OPERANDS];
    weft_sparse *initial_c;
} Sparse;

static inline const Cut *sparse_cut(const Sparse *sparse, int operand, int dimension) {
    return &sparse->cuts[job_size_along(sparse->job, operand, dimension)];
}

/* Collective. Creates, and generates or loads. Close it whatever the outcome. */
Outcome sparse_open(Sparse *sparse, const Job *job, MPI_Comm ranks, weft_context *context,
                    weft_grid *const grids[OPERANDS]);
void sparse_close(Sparse *sparse);

/* Collective. An empty matrix, cut and distributed like an operand. */
Outcome sparse_create_like(const Sparse *sparse, int operand, weft_sparse **matrix);

/* Collective. */
Outcome sparse_reset_c(const Sparse *sparse);
Outcome sparse_call(const Sparse *sparse);

/* Of the values in this rank's blocks. */
int64_t sparse_own_bytes(const Sparse *sparse, int operand);

/* Fails for more blocks along a dimension than an int counts. */
Outcome sparse_check_job(const Job *job);

/* The share of its blocks that an operand is expected to start with. */
double sparse_occupancy(const Job *job, int operand);

/* An estimate of what a rank's operands take, and with `includes_result` its result too. What comes
 * from files, or is filtered, is not known beforehand and counts as nothing. */
double sparse_expected_bytes(const Job *job, bool includes_result);

/* Generated block-sparse matrices. docs/sparse.md defines the patterns, which must never change. */
/* Puts this rank's blocks. The time follows the blocks that exist, not all that could. */
Outcome pattern_generate(const Job *job, const Cut cuts[SIZES], int operand, int rank,
                         weft_sparse *matrix);
