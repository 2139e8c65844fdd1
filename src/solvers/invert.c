/* The inverse X of a triangle T, and the square that makes the inverse of a factored matrix of it.
 *
 * As in LAPACK, X T - I is small for either triangle. For that the corner is multiplied by the
 * inverse that stands on its left as it is stored, and divided by the original on its right. */
#include "base/status.h"
#include "solvers/algorithms.h"

static weft_status invert_leaf(const Solver *solver, weft_matrix *triangle) {
    Sequence *sequence = solver->sequence;
    const int64_t held = sequence->budget.held_bytes;
    weft_matrix leaf = solver_borrow_leaf(solver, triangle);
    weft_matrix inverse = solver_borrow_leaf(solver, triangle);
    TRY(solver_gather(solver, triangle, &leaf));
    sequence_invert(sequence, &leaf, &inverse, solver->is_upper);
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
