/* Blocks reduced to vectors by random weights: u' A for a block of op(A), B v for one of op(B). The
 * dot product of two is u' A B v, so a block of C can be checked at a small part of its cost.
 *
 * A triangle on C's diagonal needs a vector for each line. If it is the lower one, then
 * u' tril(A B) v = sum_i (u_i A(i, :)) (sum_{j <= i} B(:, j) v_j). */
#pragma once

#include "sparse/matrices.h"

#include <complex.h>

/* Its numbers follow it: one for each index of the summed block, or so many for each line. */
typedef struct {
    int free, summed; /* its block row or column of C, and its block of the summed dimension */
    int64_t length;
    double norm;      /* of the block */
    double line_norm; /* the largest 4-norm of a line along the summed dimension, without NaN */
    double complex numbers[];
} Sketch;

/* Those that a rank needs, by block row: of C for op(A), of the summed dimension for op(B). */
typedef struct {
    char *memory;
    const Sketch **list;
    int64_t *starts;
} Sketches;

/* Weights of magnitude 0.5 to 1 for the rows (u) or the columns (v) of C. The caller frees them. */
double *sketch_weights(const Job *job, int dimension);

/* A transpose counts as a product with the identity, whose summed dimension is n. */
static inline const Cut *sketch_summed_cut(const Sparse *sparse) {
    return &sparse->cuts[job_operation(sparse->job)->shapes[A][COLUMN]];
}

/* Collective. `is_wanted` says for each block row or column of C whether this rank has it. */
Sketches sketches_gather(const Sparse *sparse, int input, const double *weights,
                         const bool *is_wanted, MPI_Comm ranks);

/* Collective. For a C with a triangle, adds u' C v of op(A) op(B) for each of this rank's blocks on
 * the diagonal to `sums`, by block row. */
void sketches_sum_diagonal(const Sparse *sparse, double *const weights[2], MPI_Comm ranks,
                           long double complex *sums);

void sketches_free(Sketches *sketches);
