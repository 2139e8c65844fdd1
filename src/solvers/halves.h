/* What the solvers' algorithms are written with.
 *
 * Each is written for a lower triangle. An upper one is its conjugate transpose, so the same steps
 * serve with rows and columns, left and right, and the factors of each product exchanged. */
#pragma once

#include "dense/run/sequence.h"

typedef struct {
    Sequence *sequence;
    bool is_upper;
} Solver;

/* The diagonal blocks keep the matrix's structure, and the corner below them is general. */
typedef struct {
    weft_matrix first, corner, second;
} Halves;

static inline int64_t order_of(const weft_matrix *matrix) {
    return matrix->layout.rows;
}

static inline Solver solver_for(Sequence *sequence, const weft_matrix *matrix) {
    return (Solver){sequence, !band_is_lower(&matrix->band)};
}

Halves halves_at(const Solver *solver, const weft_matrix *matrix, int64_t cut);
int64_t halves_middle(const weft_matrix *matrix);

/* Whether a matrix is best left to one rank, which then needs so many copies of it. */
bool solver_takes_leaf(const Solver *solver, const weft_matrix *matrix, int copies);

/* Room for all of a matrix on the rank that has its first element. */
weft_matrix solver_borrow_leaf(const Solver *solver, const weft_matrix *matrix);

/* Between a matrix of either triangle and a leaf, which stands for the lower one. A leaf gets all
 * of its elements. */
weft_status solver_gather(const Solver *solver, const weft_matrix *matrix, weft_matrix *leaf);
weft_status solver_scatter(const Solver *solver, const weft_matrix *leaf, weft_matrix *matrix);

/* C = alpha * op(A) * op(B) + beta * C. */
Multiply solver_product(const Solver *solver, double alpha, weft_op op_a, const weft_matrix *a,
                        weft_op op_b, const weft_matrix *b, double beta, weft_matrix *c);

/* B = alpha * op(T) * B or alpha * B * op(T); the same with the inverse of op(T). */
weft_status solver_multiply(const Solver *solver, weft_side side, weft_op op, double alpha,
                            const weft_matrix *triangle, weft_matrix *b);
weft_status solver_divide(const Solver *solver, weft_side side, weft_op op, double alpha,
                          const weft_matrix *triangle, weft_matrix *b);
