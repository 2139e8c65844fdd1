/* The right-looking Cholesky factorisation A = U^H U, where a lower triangle is U^H. For each
 * panel,
 *
 *     A11 = U11^H U11;  U12 = U11^-H A12;  A22 -= U12^H U12
 *
 * After a pivot that is not positive, the ranks go on as if the rest of its panel were not there,
 * until they next compare their pivots. */
#include "dense/algorithms/algorithms.h"
#include "dense/algorithms/panels.h"

/* A comparison makes all ranks wait. The next is due when the order has grown by this factor. */
enum { CHECK_FACTOR = 4, FIRST_CHECK = 512 };

static void check_pivots(Sequence *sequence, Range done) {
    int64_t due = FIRST_CHECK;
    while (due <= done.begin) {
        due *= CHECK_FACTOR;
    }
    if (due <= done.end) {
        sequence_append(sequence, (Step){.kind = STEP_CHECK_PIVOTS});
    }
}

static NOT_INLINED bool factor_by_panels(Sequence *sequence, View a) {
    Panels p = panels_of(sequence, a, ROWS, PANELS_SOLVED);
    const int u = panels_add_room(&p, a, ROWS, view_dimension(a, COLUMNS), a.grid, false);
    const int left = panels_add_room(&p, a, ROWS, view_dimension(a, ROWS), a.grid, false);
    if (!panels_open(&p, WEFT_ALGORITHM_STATIONARY_C, 1)) {
        return false;
    }
    while (panels_next(&p)) {
        const View a11 = view_as_triangle(view_part(a, p.k, p.k));
        const Range pivots = a11.ranges[ROWS];
        const View row = panel_workplace(&p, u, (Range){p.k.begin, p.after.end});
        const View u11 = panel_fetch_block(&p, a11, row);
        Step factor = {STEP_POTRF, .views[C] = u11, .first_pivot = pivots.begin};
        sequence_append(sequence, factor);
        panel_move(&p, u11, a11);

        panel_note_update(&p, view_part(a, p.after, p.after));
        panel_gather(&p, u, p.after);
        sequence_append(sequence, triangular_step(STEP_TRSM, view_adjoint(u11),
                                                  panel_workplace(&p, u, p.after)));
        panel_share(&p, u, p.after);
        panel_fetch_again(&p, left, u, p.after);
        check_pivots(sequence, pivots);
        panel_update(&p, -1, view_adjoint(panel_room(&p, left)), panel_room(&p, u), a, p.after);
    }
    return true;
}

static void factor(Sequence *sequence, View a) {
    while (!panels_are_allowed(sequence, a, view_extent(a, ROWS), WEFT_ALGORITHM_STATIONARY_C, 1) ||
           !factor_by_panels(sequence, a)) {
        const Blocks b = view_split(a, panels_first_cut(sequence, a));
        factor(sequence, b.x11);
        append_trsm(sequence, view_adjoint(view_as_triangle(b.x11)), b.x12);
        sequence_append(sequence, multiply_step(weft_real(-1), view_adjoint(b.x12), b.x12,
                                                weft_real(1), b.x22));
        a = b.x22;
    }
}

void append_potrf(Sequence *sequence, View a) {
    factor(sequence, view_upper(a));
    sequence_append(sequence, (Step){.kind = STEP_CHECK_PIVOTS});
}
