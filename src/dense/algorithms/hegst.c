/* A generalised eigenproblem's reduction to standard form. Row 1 is the panel, and 0 and 2 are all
 * before and after it. */
#include "dense/algorithms/algorithms.h"
#include "dense/algorithms/panels.h"

static void add(Sequence *sequence, weft_op op, double alpha, View a, double beta, View c) {
    sequence_append(sequence, copy_step(op, weft_real(alpha), a, weft_real(beta), c));
}

/* Gives all of T^-1 A11 T^-H or of T A11 T^H, beside X. Two solves give a result with a small
 * residual, but it is Hermitian only within its error. Either triangle alone would leave a residual
 * as large as that error, and A = (A + A^H) / 2 does not. */
static View reduce_block(const Panels *p, StepKind kind, View t, View home, View x) {
    Sequence *sequence = p->sequence;
    const View a11 = panel_allocate_block(p, home, x);
    const View mirror = panel_allocate_block(p, home, x);
    const View stored = view_with_band(a11, home.band);
    panel_move(p, home, stored);
    if (range_length(p->k) > 1) {
        add(sequence, WEFT_OP_C, 1, view_with_band(a11, band_without_diagonal(&home.band)), 0, a11);
    }
    sequence_append(sequence, triangular_step(kind, t, a11));
    sequence_append(sequence, triangular_step(kind, t, view_adjoint(a11)));
    add(sequence, WEFT_OP_C, 1, a11, 0, mirror);
    add(sequence, WEFT_OP_N, 0.5, mirror, 0.5, a11);
    panel_move(p, stored, home);
    return a11;
}

/* U^-H A U^-1, by LAPACK's steps. Its solve with U22 is spread over the later panels, as the last
 * line:
 *
 *     A11 = U11^-H A11 U11^-1;  Y = A11 U12 / 2;  X = U11^-H A12 - Y
 *     A22 -= U12^H X + X^H U12;  A12 = X - Y
 *     A01 = A01 U11^-1;  A02 -= A01 U12 */
static NOT_INLINED bool divide_by_panels(Sequence *sequence, View a, View u) {
    const Dimension rows = view_dimension(a, ROWS);
    const Dimension columns = view_dimension(a, COLUMNS);
    const View lower = view_as_triangle(view_adjoint(a));
    Panels p = panels_of(sequence, a, rows.axis.parts >= columns.axis.parts ? ROWS : COLUMNS,
                         PANELS_SOLVED);
    const int u12 = panels_add_room(&p, u, ROWS, columns, a.grid, false);
    const int u12_left = panels_add_room(&p, u, ROWS, rows, a.grid, false);
    const int x = panels_add_room(&p, a, ROWS, columns, a.grid, true);
    const int x_left = panels_add_room(&p, a, ROWS, rows, a.grid, true);
    const int a10 = panels_add_room(&p, view_with_band(lower, (Band){0}), ROWS, rows, a.grid, true);
    if (!panels_open(&p, WEFT_ALGORITHM_STATIONARY_C, 1)) {
        return false;
    }
    while (panels_next(&p)) {
        const View diagonal = view_part(u, p.k, p.k);
        const View row = panel_workplace(&p, x, (Range){p.k.begin, p.after.end});
        const View x10 = panel_workplace(&p, a10, p.before);
        const View u11 = panel_fetch_block(&p, diagonal, row);
        const View u11_again = p.k.begin > 0 ? panel_fetch_block(&p, diagonal, x10) : u11;
        panel_fetch(&p, u12, p.after);
        panel_fetch_again(&p, u12_left, u12, p.after);

        const View a11 =
            reduce_block(&p, STEP_TRSM, view_adjoint(u11), view_part(a, p.k, p.k), row);
        if (range_length(p.after) > 0) {
            const View x12 = panel_workplace(&p, x, p.after);
            const View y = sequence_allocate_like(sequence, x12);
            sequence_clear(sequence, y);
            sequence_append(sequence,
                            product_step(weft_real(0.5), a11, panel_kept(&p, u12, p.after), y));
            panel_gather(&p, x, p.after);
            sequence_append(sequence, triangular_step(STEP_TRSM, view_adjoint(u11), x12));
            add(sequence, WEFT_OP_N, -1, y, 1, x12);
            panel_share(&p, x, p.after);
            panel_fetch_again(&p, x_left, x, p.after);
            add(sequence, WEFT_OP_N, -1, y, 1, panel_home(&p, x, p.after));
        }

        panel_gather(&p, a10, p.before);
        sequence_append(sequence, triangular_step(STEP_TRSM, view_adjoint(u11_again), x10));
        panel_share(&p, a10, p.before);
        sequence_clear(sequence, panel_kept(&p, a10, (Range){p.k.begin, p.group.end}));

        const View u_room = panel_room(&p, u12);
        panel_update(&p, -1, view_adjoint(panel_room(&p, u12_left)), panel_room(&p, x), a, p.after);
        panel_update(&p, -1, view_adjoint(panel_room(&p, x_left)), u_room, a, p.after);
        panel_update(&p, -1, view_adjoint(u_room), panel_room(&p, a10), lower, p.before);
    }
    return true;
}

/* With S as the lower triangle of A, but half of its diagonal, L^H A L = L^H G + G^H L for the
 * lower triangle G = S L. The panel's row R of L adds S R to G, which completes G's row. */
static NOT_INLINED bool multiply_by_panels(Sequence *sequence, View a, View l) {
    const Dimension rows = view_dimension(a, ROWS);
    const Dimension columns = view_dimension(a, COLUMNS);
    const View g = view_as_triangle(a);
    Panels p = panels_of(sequence, a, ROWS, PANELS_INDEPENDENT);
    const int r = panels_add_room(&p, l, ROWS, columns, a.grid, true);
    const int r_left = panels_add_room(&p, l, ROWS, rows, a.grid, true);
    const int s = panels_add_room(&p, g, COLUMNS, rows, a.grid, true);
    const int g1 = panels_add_room(&p, g, ROWS, columns, a.grid, true);
    const int g1_left = panels_add_room(&p, g, ROWS, rows, a.grid, true);
    if (!panels_open(&p, WEFT_ALGORITHM_STATIONARY_C, 1)) {
        return false;
    }
    while (panels_next(&p)) {
        if (panel_is_all(&p)) {
            reduce_block(&p, STEP_TRMM, view_adjoint(panel_fetch_block(&p, l, a)), a, a);
            continue;
        }
        if (p.k.begin == 0) {
            const View diagonal = view_with_band(a, band_diagonal(&a.band));
            add(sequence, WEFT_OP_N, 0.5, diagonal, 0, diagonal);
        }
        const Range row = {0, p.k.end};
        const Range column = {p.k.begin, p.after.end};
        panel_fetch(&p, s, column);
        sequence_clear(sequence, panel_home(&p, s, column));
        panel_fetch(&p, r, row);
        panel_fetch_again(&p, r_left, r, row);
        const View r1 = panel_kept(&p, r, row);
        sequence_defer(sequence, product_step(weft_real(1), panel_kept(&p, s, p.after), r1,
                                              view_part(g, p.after, row)));
        sequence_append(sequence, product_step(weft_real(1), panel_kept(&p, s, p.k), r1,
                                               panel_home(&p, g1, row)));

        panel_fetch(&p, g1, row);
        panel_fetch_again(&p, g1_left, g1, row);
        sequence_clear(sequence, panel_home(&p, g1, row));
        const View result = view_part(a, row, row);
        sequence_defer(sequence,
                       product_step(weft_real(1), view_adjoint(panel_kept(&p, r_left, row)),
                                    panel_kept(&p, g1, row), result));
        sequence_defer(
            sequence,
            product_step(weft_real(1), view_adjoint(panel_kept(&p, g1_left, row)), r1, result));
    }
    return true;
}

/* Y is computed once if there is room to keep it, and else twice, which makes the whole reduction
 * take 1.1 to 1.3 times as long. */
static void update_between(Sequence *sequence, Step add_y, Step rank_2k) {
    const int64_t mark = sequence_mark(sequence);
    const View a21 = add_y.views[C];
    if (sequence_can_hold_like(sequence, a21)) {
        const View y = add_y.views[C] = sequence_allocate_like(sequence, a21);
        add_y.beta = weft_real(0);
        sequence_append(sequence, add_y);
        add_y = copy_step(WEFT_OP_N, weft_real(1), y, weft_real(1), a21);
    }
    sequence_append(sequence, add_y);
    append_rank_2k(sequence, rank_2k);
    sequence_append(sequence, add_y);
    sequence_release(sequence, mark);
}

/* Without panels, these steps come between two halves:
 *
 *     L^-1 A L^-H:                       L^H A L:
 *       A21 = A21 L11^-H                   A21 = A21 L11
 *       Y = -L21 A11 / 2                   Y = A22 L21 / 2
 *       A21 += Y                           A21 += Y
 *       A22 -= A21 L21^H + L21 A21^H       A11 += A21^H L21 + L21^H A21
 *       A21 += Y                           A21 += Y
 *       A21 = L22^-1 A21                   A21 = L22^H A21 */
static void reduce(Sequence *sequence, bool inverts, View whole_a, View whole_l) {
    if (panels_are_allowed(sequence, whole_a, view_extent(whole_a, ROWS),
                           WEFT_ALGORITHM_STATIONARY_C, 1) &&
        (inverts ? divide_by_panels(sequence, view_adjoint(whole_a), view_adjoint(whole_l))
                 : multiply_by_panels(sequence, whole_a, whole_l))) {
        return;
    }
    const Blocks a = view_split(whole_a, panels_middle(whole_a));
    const Blocks l = view_split(whole_l, panels_middle(whole_a));
    const weft_scalar one = weft_real(1);
    reduce(sequence, inverts, a.x11, l.x11);
    if (inverts) {
        append_trsm(sequence, l.x11, view_adjoint(a.x21));
        update_between(sequence, multiply_step(weft_real(-0.5), l.x21, a.x11, one, a.x21),
                       multiply_step(weft_real(-1), a.x21, view_adjoint(l.x21), one, a.x22));
        append_trsm(sequence, l.x22, a.x21);
    } else {
        append_trmm(sequence, view_adjoint(l.x11), view_adjoint(a.x21));
        update_between(sequence, multiply_step(weft_real(0.5), a.x22, l.x21, one, a.x21),
                       multiply_step(one, view_adjoint(a.x21), l.x21, one, a.x11));
        append_trmm(sequence, view_adjoint(l.x22), a.x21);
    }
    reduce(sequence, inverts, a.x22, l.x22);
}

void append_hegst(Sequence *sequence, bool inverts, View a, View factor) {
    reduce(sequence, inverts, view_adjoint(view_upper(a)), view_adjoint(view_upper(factor)));
}
