/* A generalised eigenproblem's reduction to standard form, by halves. With Y the product of L's
 * corner and a diagonal block of A, the other diagonal block needs A's corner halfway to its sum
 * with Y. That makes its update one rank-2k. */
#include "base/status.h"
#include "dense/run/rank_2k.h"
#include "solvers/algorithms.h"

/* Two solves give a result with a small residual, but it is Hermitian only within its error. Either
 * triangle alone would leave a residual as large as that error, and their mean does not. */
static weft_status average_with_mirror(Sequence *sequence, weft_matrix *leaf, weft_matrix scratch) {
    TRY(sequence_copy(sequence, (Copy){WEFT_OP_C, weft_real(1), .a = leaf, .c = &scratch}));
    return sequence_copy(sequence,
                         (Copy){WEFT_OP_N, weft_real(0.5), weft_real(0.5), &scratch, .c = leaf});
}

static weft_status reduce_leaf(const Solver *solver, bool divides, weft_matrix *a,
                               const weft_matrix *factor) {
    Sequence *sequence = solver->sequence;
    const int64_t held = sequence->budget.held_bytes;
    const Solver lower = {sequence, false};
    weft_matrix leaf = solver_borrow_leaf(solver, a);
    weft_matrix triangle = solver_borrow_leaf(solver, a);
    triangle.band = band_triangle(true, DIAGONAL_AS_STORED);
    TRY(solver_gather(solver, a, &leaf));
    TRY(solver_gather(solver, factor, &triangle));
    if (divides) {
        sequence_solve(sequence,
                       &(LeafSolve){WEFT_LEFT, WEFT_OP_N, weft_real(1), &triangle, &leaf});
        sequence_solve(sequence,
                       &(LeafSolve){WEFT_RIGHT, WEFT_OP_C, weft_real(1), &triangle, &leaf});
        TRY(average_with_mirror(sequence, &leaf, matrix_as(&triangle, WEFT_GENERAL)));
    } else {
        TRY(solver_multiply(&lower, WEFT_LEFT, WEFT_OP_C, 1, &triangle, &leaf));
        TRY(solver_multiply(&lower, WEFT_RIGHT, WEFT_OP_N, 1, &triangle, &leaf));
    }
    TRY(solver_scatter(solver, &leaf, a));
    sequence_release(sequence, held);
    return WEFT_OK;
}

/* The product is made once if there is room to keep it, and else twice. */
static weft_status update_between(Sequence *sequence, Multiply half_of_y, const Multiply *update) {
    weft_matrix *corner = half_of_y.c;
    const int64_t held = sequence->budget.held_bytes;
    if (!sequence_can_hold_like(sequence, corner)) {
        TRY(sequence_multiply(sequence, half_of_y));
        TRY(rank_2k_run(sequence, update));
        return sequence_multiply(sequence, half_of_y);
    }
    weft_matrix kept = sequence_borrow_like(sequence, corner);
    half_of_y.c = &kept;
    half_of_y.beta = weft_real(0);
    const Copy add = {WEFT_OP_N, weft_real(1), weft_real(1), &kept, .c = corner};
    TRY(sequence_multiply(sequence, half_of_y));
    TRY(sequence_copy(sequence, add));
    TRY(rank_2k_run(sequence, update));
    TRY(sequence_copy(sequence, add));
    sequence_release(sequence, held);
    return WEFT_OK;
}

static weft_status divide_corner(const Solver *solver, Halves *a, const Halves *l) {
    TRY(solver_divide(solver, WEFT_RIGHT, WEFT_OP_C, 1, &l->first, &a->corner));
    const Multiply update =
        solver_product(solver, -1, WEFT_OP_N, &a->corner, WEFT_OP_C, &l->corner, 1, &a->second);
    TRY(update_between(
        solver->sequence,
        solver_product(solver, -0.5, WEFT_OP_N, &l->corner, WEFT_OP_N, &a->first, 1, &a->corner),
        &update));
    return solver_divide(solver, WEFT_LEFT, WEFT_OP_N, 1, &l->second, &a->corner);
}

static weft_status multiply_corner(const Solver *solver, Halves *a, const Halves *l) {
    TRY(solver_multiply(solver, WEFT_RIGHT, WEFT_OP_N, 1, &l->first, &a->corner));
    const Multiply update =
        solver_product(solver, 1, WEFT_OP_C, &a->corner, WEFT_OP_N, &l->corner, 1, &a->first);
    TRY(update_between(
        solver->sequence,
        solver_product(solver, 0.5, WEFT_OP_N, &a->second, WEFT_OP_N, &l->corner, 1, &a->corner),
        &update));
    return solver_multiply(solver, WEFT_LEFT, WEFT_OP_C, 1, &l->second, &a->corner);
}

weft_status solver_reduce(const Solver *solver, bool divides, weft_matrix *a,
                          const weft_matrix *factor) {
    if (solver_takes_leaf(solver, a, 2)) {
        return reduce_leaf(solver, divides, a, factor);
    }
    Halves halves = halves_at(solver, a, halves_middle(a));
    const Halves l = halves_at(solver, factor, halves_middle(a));
    TRY(solver_reduce(solver, divides, &halves.first, &l.first));
    TRY(divides ? divide_corner(solver, &halves, &l) : multiply_corner(solver, &halves, &l));
    return solver_reduce(solver, divides, &halves.second, &l.second);
}
