/* Cholesky's factorisation, panel by panel. A panel's diagonal block is factored in the same way,
 * the rest of it is solved with that, and the remaining matrix loses the panel's square. */
#include "base/status.h"
#include "dense/plan/tuning.h"
#include "solvers/algorithms.h"

#include <math.h>

static weft_status factor_leaf(const Solver *solver, weft_matrix *a, int64_t start) {
    Sequence *sequence = solver->sequence;
    const int64_t held = sequence->budget.held_bytes;
    weft_matrix leaf = solver_borrow_leaf(solver, a);
    weft_matrix stored = matrix_as(a, WEFT_TRIANGULAR);
    TRY(solver_gather(solver, &stored, &leaf));
    sequence_factor(sequence, &leaf, start);
    TRY(solver_scatter(solver, &leaf, &stored));
    sequence_release(sequence, held);
    return WEFT_OK;
}

enum { PANELS = 16 };

/* Wide panels keep the update fast. Narrow ones leave it more of the work, and keep the ranks that
 * lack the panel waiting less. So the width follows the side of a rank's part. */
static int64_t panel_width(const Solver *solver, const weft_matrix *rest) {
    const double side = (double)order_of(rest) / sqrt(grid_size(rest->distribution.grid));
    const int64_t width =
        solver->sequence->context->uses_devices
            ? DEVICE_DEPTH / 2
            : smaller(round_up((int64_t)side / PANELS + 1, THIN_SOLVE_DEPTH), CHOLESKY_PANEL);
    return smaller(width, halves_middle(rest));
}

static weft_status factor_from(const Solver *solver, weft_matrix rest, int64_t start) {
    Sequence *sequence = solver->sequence;
    while (!solver_takes_leaf(solver, &rest, 1)) {
        const int64_t cut = panel_width(solver, &rest);
        Halves a = halves_at(solver, &rest, cut);
        TRY(factor_from(solver, a.first, start));
        if (sequence->pivot != NO_PIVOT) {
            return WEFT_OK;
        }
        const weft_matrix triangle = matrix_as(&a.first, WEFT_TRIANGULAR);
        TRY(solver_divide(solver, WEFT_RIGHT, WEFT_OP_C, 1, &triangle, &a.corner));
        TRY(sequence_multiply(sequence, solver_product(solver, -1, WEFT_OP_N, &a.corner, WEFT_OP_C,
                                                       &a.corner, 1, &a.second)));
        rest = a.second;
        start += cut;
    }
    return factor_leaf(solver, &rest, start);
}

weft_status solver_factor(const Solver *solver, weft_matrix *a) {
    return factor_from(solver, *a, 0);
}
