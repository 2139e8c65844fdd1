/* The inverse X of a triangle T, and the square that makes the inverse of a factored matrix of it.
 *
 * As in LAPACK, X T - I is small for either triangle. For that the corner is multiplied by the
 * inverse that stands on its left as it is stored, and divided by the original on its right. */
#include "base/status.h"
#include "dense/plan/tuning.h"
#include "solvers/algorithms.h"

static weft_status make_identity(Sequence *sequence, weft_matrix *leaf) {
    TRY(sequence_clear(sequence, leaf));
    weft_matrix ones = *leaf;
    const Band triangle = band_triangle(true, DIAGONAL_ONE);
    ones.band = band_diagonal(&triangle);
    return sequence_move(sequence, &ones, leaf);
}

/* A few lines of the identity at a time are solved with just the part of the triangle that they
 * reach. */
static weft_status invert_leaf(const Solver *solver, weft_matrix *triangle) {
    Sequence *sequence = solver->sequence;
    const int64_t held = sequence->budget.held_bytes;
    const int64_t order = order_of(triangle);
    weft_matrix leaf = solver_borrow_leaf(solver, triangle);
    weft_matrix inverse = solver_borrow_leaf(solver, triangle);
    TRY(solver_gather(solver, triangle, &leaf));
    TRY(make_identity(sequence, &inverse));
    leaf.band = band_triangle(true, DIAGONAL_AS_STORED);
    for (int64_t start = 0; start < order; start += TILE_MULTIPLE) {
        const int64_t lines = smaller(TILE_MULTIPLE, order - start);
        const int64_t first = solver->is_upper ? start : 0;
        const int64_t reach = solver->is_upper ? order - start : start + lines;
        const weft_matrix reached = matrix_part(&leaf, first, first, reach, reach);
        weft_matrix x = solver->is_upper ? matrix_part(&inverse, start, start, reach, lines)
                                         : matrix_part(&inverse, start, 0, lines, reach);
        sequence_solve(sequence, &(LeafSolve){solver->is_upper ? WEFT_LEFT : WEFT_RIGHT, WEFT_OP_N,
                                              weft_real(1), &reached, &x});
    }
    TRY(solver_scatter(solver, &inverse, triangle));
    sequence_release(sequence, held);
    return WEFT_OK;
}

weft_status solver_invert(const Solver *solver, weft_matrix *triangle) {
    if (solver_takes_leaf(solver, triangle, 2)) {
        return invert_leaf(solver, triangle);
    }
    Halves t = halves_at(solver, triangle, halves_middle(triangle));
    const bool is_upper = solver->is_upper;
    weft_matrix *early = is_upper ? &t.first : &t.second;
    weft_matrix *late = is_upper ? &t.second : &t.first;
    TRY(solver_invert(solver, early));
    TRY(solver_multiply(solver, is_upper ? WEFT_RIGHT : WEFT_LEFT, WEFT_OP_N, 1, early, &t.corner));
    TRY(solver_divide(solver, is_upper ? WEFT_LEFT : WEFT_RIGHT, WEFT_OP_N, -1, late, &t.corner));
    return solver_invert(solver, late);
}

/* With the triangle set aside, its square is one multiply. */
static weft_status square_aside(const Solver *solver, weft_matrix *triangle) {
    Sequence *sequence = solver->sequence;
    const int64_t held = sequence->budget.held_bytes;
    weft_matrix aside = sequence_borrow_like(sequence, triangle);
    aside.band = triangle->band;
    TRY(sequence_move(sequence, triangle, &aside));
    weft_matrix square = matrix_as(triangle, WEFT_HERMITIAN);
    TRY(sequence_multiply(
        sequence, solver_product(solver, 1, WEFT_OP_C, &aside, WEFT_OP_N, &aside, 0, &square)));
    sequence_release(sequence, held);
    return WEFT_OK;
}

weft_status solver_square(const Solver *solver, weft_matrix *triangle) {
    if (solver_takes_leaf(solver, triangle, 1)) {
        return square_aside(solver, triangle);
    }
    Halves t = halves_at(solver, triangle, halves_middle(triangle));
    TRY(solver_square(solver, &t.first));
    weft_matrix square = matrix_as(&t.first, WEFT_HERMITIAN);
    TRY(sequence_multiply(solver->sequence, solver_product(solver, 1, WEFT_OP_C, &t.corner,
                                                           WEFT_OP_N, &t.corner, 1, &square)));
    TRY(solver_multiply(solver, WEFT_LEFT, WEFT_OP_C, 1, &t.second, &t.corner));
    return solver_square(solver, &t.second);
}
