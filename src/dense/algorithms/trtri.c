/* trtri and lauum. Together they are potri. */
#include "dense/algorithms/algorithms.h"
#include "dense/algorithms/panels.h"

/* Solves L X = I in the place of L. Row 1 is the panel, and 0 and 2 are all before and after it:
 *
 *     X10 = L11^-1 X10;  X11 = L11^-1;  [X20 X21] = [X20 0] - L21 [X10 X11] */
static NOT_INLINED bool invert_by_panels(Sequence *sequence, View l) {
    Panels p = panels_of(sequence, l, ROWS, PANELS_SOLVED);
    const int column = panels_add_room(&p, l, COLUMNS, view_dimension(l, ROWS), l.grid, true);
    const int x = panels_add_room(&p, l, ROWS, view_dimension(l, COLUMNS), l.grid, true);
    if (!panels_open(&p, WEFT_ALGORITHM_STATIONARY_C, 1)) {
        return false;
    }
    while (panels_next(&p)) {
        const Range row = {0, p.k.end};
        panel_note_update(&p, view_part(l, p.after, (Range){0, p.group.end}));
        const View l11 = panel_fetch_block(&p, view_part(l, p.k, p.k), panel_workplace(&p, x, row));
        panel_fetch(&p, column, p.after);
        sequence_clear(sequence, panel_home(&p, column, p.after));

        panel_gather(&p, x, p.before);
        sequence_append(sequence,
                        triangular_step(STEP_TRSM, l11, panel_workplace(&p, x, p.before)));
        const View x11 = panel_allocate_block(&p, l11, panel_workplace(&p, x, row));
        sequence_append(sequence, (Step){STEP_TRTRI, .views = {[A] = l11, [C] = x11}});
        panel_move(&p, x11, panel_workplace(&p, x, p.k));
        panel_share(&p, x, row);
        panel_update(&p, -1, panel_room(&p, column), panel_room(&p, x), view_as_triangle(l), row);
    }
    return true;
}

/* X21 = -L22^-1 (L21 X11). */
static void invert(Sequence *sequence, View l) {
    if (!panels_are_allowed(sequence, l, view_extent(l, ROWS), WEFT_ALGORITHM_STATIONARY_C, 1) ||
        !invert_by_panels(sequence, l)) {
        const Blocks b = view_split(l, panels_middle(l));
        invert(sequence, b.x11);
        sequence_scale(sequence, weft_real(-1), b.x21);
        append_trmm(sequence, view_op(WEFT_OP_T, b.x11), view_op(WEFT_OP_T, b.x21));
        append_trsm(sequence, b.x22, b.x21);
        invert(sequence, b.x22);
    }
}

/* As in LAPACK, X T - I is to be small. So L is the transpose of T. */
void append_trtri(Sequence *sequence, View t) {
    const View transposed = view_op(WEFT_OP_T, t);
    invert(sequence, view_is_lower(transposed) ? transposed : view_reversed(transposed));
}

/* No element of the wanted triangle meets the zeros of the other. */
static void square_block(const Panels *p, View l, View result) {
    const View l11 = panel_fetch_block(p, l, l);
    const View x = panel_allocate_block(p, l, l);
    sequence_clear(p->sequence, x);
    panel_move(p, l11, x);
    sequence_append(p->sequence, triangular_step(STEP_TRMM, view_adjoint(l11), x));
    panel_move(p, view_with_band(x, result.band), result);
}

/* L^H L is the sum of R^H R over the block rows R of L. */
static NOT_INLINED bool square_by_panels(Sequence *sequence, View l, View result) {
    Panels p = panels_of(sequence, l, ROWS, PANELS_INDEPENDENT);
    const int r = panels_add_room(&p, l, ROWS, view_dimension(l, COLUMNS), l.grid, true);
    const int left = panels_add_room(&p, l, ROWS, view_dimension(l, ROWS), l.grid, true);
    if (!panels_open(&p, WEFT_ALGORITHM_STATIONARY_C, 1)) {
        return false;
    }
    while (panels_next(&p)) {
        if (panel_is_all(&p)) {
            square_block(&p, l, result);
            continue;
        }
        const Range row = {0, p.k.end};
        panel_note_update(&p, view_part(result, row, row));
        panel_fetch(&p, r, row);
        panel_fetch_again(&p, left, r, row);
        sequence_clear(sequence, panel_home(&p, r, row));
        sequence_defer(sequence, product_step(weft_real(1), view_adjoint(panel_kept(&p, left, row)),
                                              panel_kept(&p, r, row), view_part(result, row, row)));
    }
    return true;
}

/* A11 = L11^H L11 + L21^H L21;  A21 = L22^H L21;  A22 = L22^H L22 */
static void square(Sequence *sequence, View l, View result) {
    if (!panels_are_allowed(sequence, l, view_extent(l, ROWS), WEFT_ALGORITHM_STATIONARY_C, 1) ||
        !square_by_panels(sequence, l, result)) {
        const Blocks b = view_split(l, panels_middle(l));
        const Blocks a = view_split(result, panels_middle(l));
        square(sequence, b.x11, a.x11);
        sequence_append(
            sequence, multiply_step(weft_real(1), view_adjoint(b.x21), b.x21, weft_real(1), a.x11));
        append_trmm(sequence, view_adjoint(b.x22), b.x21);
        square(sequence, b.x22, a.x22);
    }
}

void append_lauum(Sequence *sequence, View t) {
    const View l = view_adjoint(view_upper(t));
    View result = l;
    result.structure = WEFT_HERMITIAN;
    result.band =
        structure_band(WEFT_HERMITIAN, sequence->operands[C]->type, band_is_lower(&l.band));
    square(sequence, l, result);
}
