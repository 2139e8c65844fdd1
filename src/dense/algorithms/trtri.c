/* trtri and lauum, by recursive halving. Together they are potri.
 *
 *     X = L^-1:   X22 = L22^-1;  X21 = -(X22 L21) L11^-1;  X11 = L11^-1
 *     A = L^H L:  A11 = L11^H L11 + L21^H L21;  A21 = L22^H L21;  A22 = L22^H L22
 *
 * As in LAPACK, X T - I is small for the stored triangle T. If that is upper, L X - I must be, so
 * the halves change roles: X21 = -L22^-1 (L21 X11). */
#include "dense/algorithms/lower.h"

static void invert_leaf(Lower lower, View l) {
    Sequence *sequence = lower.sequence;
    const int64_t mark = sequence_mark(sequence);
    const View leaf = lower_allocate_leaf(lower, l);
    const View x = lower_allocate_leaf(lower, l);
    lower_move_leaf(lower, l, leaf);
    sequence_append(sequence, (Step){STEP_TRTRI, .side = lower.is_upper ? WEFT_LEFT : WEFT_RIGHT,
                                     .views = {[A] = leaf, [C] = x}});
    lower_move_leaf(lower, x, l);
    sequence_release(sequence, mark);
}

void append_trtri(Sequence *sequence, View l) {
    const Lower lower = lower_for(sequence, l);
    if (lower_is_leaf(lower, l, 2)) {
        invert_leaf(lower, l);
        return;
    }
    const Blocks p = lower_split(lower, l, lower_middle(l));
    const View early = lower.is_upper ? p.x11 : p.x22;
    const View late = lower.is_upper ? p.x22 : p.x11;
    append_trtri(sequence, early);
    append_trmm(sequence, WEFT_LEFT, WEFT_OP_N, weft_real(1), early, p.x21);
    append_trsm(sequence, WEFT_RIGHT, WEFT_OP_N, weft_real(-1), late, p.x21);
    append_trtri(sequence, late);
}

/* A = X^H X + beta A, on the triangle of A. */
static void add_square(Lower lower, View x, double beta, View a) {
    sequence_append(lower.sequence, lower_product(lower, 1, WEFT_OP_C, x, WEFT_OP_N, x, beta,
                                                  view_as(lower.sequence, a, WEFT_HERMITIAN)));
}

void append_lauum(Sequence *sequence, View l) {
    const Lower lower = lower_for(sequence, l);
    if (lower_is_leaf(lower, l, 1)) {
        const int64_t mark = sequence_mark(sequence);
        const View copy = view_with_band(sequence_allocate_like(sequence, l), l.band);
        sequence_move(sequence, l, copy);
        add_square(lower, copy, 0, l);
        sequence_release(sequence, mark);
        return;
    }
    const Blocks p = lower_split(lower, l, lower_middle(l));
    append_lauum(sequence, p.x11);
    add_square(lower, p.x21, 1, p.x11);
    lower_trmm(lower, WEFT_LEFT, WEFT_OP_C, 1, p.x22, p.x21);
    append_lauum(sequence, p.x22);
}
