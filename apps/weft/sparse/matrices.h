/* The block-sparse matrices of one case. */
#pragma once

#include "run/local_part.h"
#include "sparse/cuts.h"

typedef struct {
    const Job *job;
    weft_context *context;
    weft_grid *const *grids;
    Cut cuts[SIZES];
    weft_sparse *matrices[OPERANDS]; /* with their structures; B may be A itself */
    weft_sparse *initial_c;
    weft_sparse *whole_c;     /* if a C with a triangle is saved: all that it started with */
    int64_t has_values[2][2]; /* of an input with a structure, strictly in each triangle as given */
} Sparse;

static inline const Cut *sparse_cut(const Sparse *sparse, int operand, int dimension) {
    return &sparse->cuts[job_size_along(sparse->job, operand, dimension)];
}

/* Collective. Creates, and generates or loads. Close it whatever the outcome. */
Outcome sparse_open(Sparse *sparse, const Job *job, MPI_Comm ranks, weft_context *context,
                    weft_grid *const grids[OPERANDS]);
void sparse_close(Sparse *sparse);

/* Collective. An empty matrix, cut and distributed like an operand. The first has its structure. */
Outcome sparse_create_like(const Sparse *sparse, int operand, weft_sparse **matrix);
Outcome sparse_create_as(const Sparse *sparse, int operand, weft_structure structure,
                         weft_triangle triangle, weft_sparse **matrix);

/* Collective. `target` gets its triangle of `source`, or all of it. */
Outcome sparse_copy(const Sparse *sparse, const weft_sparse *source, weft_sparse *target);

/* Collective. Makes a matrix like C of "verify.file". Free it whatever the outcome. */
Outcome sparse_load_reference(const Sparse *sparse, MPI_Comm ranks, weft_sparse **matrix);

/* The values of one of an operand's blocks, for part_element. */
static inline LocalPart sparse_block_part(const Job *job, int operand, void *values, int rows) {
    return (LocalPart){.type = (weft_type)job->type,
                       .data = values,
                       .stride = rows,
                       .structure = job_structure(job, operand),
                       .is_lower = job_triangle(job, operand) == WEFT_LOWER,
                       .has_mirror = job_has_mirror(job, operand)};
}

/* Collective. */
Outcome sparse_reset_c(const Sparse *sparse);
Outcome sparse_call(const Sparse *sparse);

/* Collective. After the last call, writes C's triangle into the whole C, if there is one. */
Outcome sparse_finish(const Sparse *sparse);

/* What an operand's "save" writes. */
static inline const weft_sparse *sparse_saved(const Sparse *sparse, int operand) {
    return operand == C && sparse->whole_c ? sparse->whole_c : sparse->matrices[operand];
}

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
