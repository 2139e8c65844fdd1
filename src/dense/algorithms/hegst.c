/* A generalised eigenproblem's reduction to standard form, by recursive halving. Between the two
 * halves come LAPACK's steps:
 *
 *     L^-1 A L^-H:                       L^H A L:
 *       A21 = A21 L11^-H                   A21 = A21 L11
 *       Y = -L21 A11 / 2                   Y = A22 L21 / 2
 *       A21 += Y                           A21 += Y
 *       A22 -= A21 L21^H + L21 A21^H       A11 += A21^H L21 + L21^H A21
 *       A21 += Y                           A21 += Y
 *       A21 = L22^-1 A21                   A21 = L22^H A21 */
#include "dense/algorithms/lower.h"

static void solve_locally(Sequence *sequence, weft_side side, weft_op op, View l, View b) {
    sequence_append(
        sequence,
        (Step){STEP_TRSM, {op}, side, .alpha = weft_real(1), .views = {[A] = l, [C] = b}});
}

/* Two solves give a result with a small residual, but it is Hermitian only within its error. Either
 * triangle alone would leave a residual as large as that error, and A = (A + A^H) / 2 does not. */
static void reduce_leaf(Lower lower, bool inverts, View stored_a, View stored_l) {
    Sequence *sequence = lower.sequence;
    const int64_t mark = sequence_mark(sequence);
    const View a = lower_allocate_leaf(lower, stored_a);
    const View scratch = lower_allocate_leaf(lower, stored_a);
    const View l = view_with_band(scratch, band_triangle(true, DIAGONAL_AS_STORED));
    lower_move_leaf(lower, stored_a, a);
    lower_move_leaf(lower, stored_l, l);
    if (inverts) {
        solve_locally(sequence, WEFT_LEFT, WEFT_OP_N, l, a);
        solve_locally(sequence, WEFT_RIGHT, WEFT_OP_C, l, a);
        sequence_append(sequence, copy_step(WEFT_OP_C, weft_real(1), a, weft_real(0), scratch));
        sequence_append(sequence, copy_step(WEFT_OP_N, weft_real(0.5), scratch, weft_real(0.5), a));
    } else {
        append_trmm(sequence, WEFT_LEFT, WEFT_OP_C, weft_real(1), l, a);
        append_trmm(sequence, WEFT_RIGHT, WEFT_OP_N, weft_real(1), l, a);
    }
    lower_move_leaf(lower, a, stored_a);
    sequence_release(sequence, mark);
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

void append_hegst(Sequence *sequence, bool inverts, View whole_a, View whole_l) {
    const Lower lower = lower_for(sequence, whole_a);
    if (lower_is_leaf(lower, whole_a, 2)) {
        reduce_leaf(lower, inverts, whole_a, whole_l);
        return;
    }
    const Blocks a = lower_split(lower, whole_a, lower_middle(whole_a));
    const Blocks l = lower_split(lower, whole_l, lower_middle(whole_a));
    append_hegst(sequence, inverts, a.x11, l.x11);
    if (inverts) {
        lower_trsm(lower, WEFT_RIGHT, WEFT_OP_C, 1, l.x11, a.x21);
        update_between(sequence,
                       lower_product(lower, -0.5, WEFT_OP_N, l.x21, WEFT_OP_N, a.x11, 1, a.x21),
                       lower_product(lower, -1, WEFT_OP_N, a.x21, WEFT_OP_C, l.x21, 1, a.x22));
        lower_trsm(lower, WEFT_LEFT, WEFT_OP_N, 1, l.x22, a.x21);
    } else {
        lower_trmm(lower, WEFT_RIGHT, WEFT_OP_N, 1, l.x11, a.x21);
        update_between(sequence,
                       lower_product(lower, 0.5, WEFT_OP_N, a.x22, WEFT_OP_N, l.x21, 1, a.x21),
                       lower_product(lower, 1, WEFT_OP_C, a.x21, WEFT_OP_N, l.x21, 1, a.x11));
        lower_trmm(lower, WEFT_LEFT, WEFT_OP_C, 1, l.x22, a.x21);
    }
    append_hegst(sequence, inverts, a.x22, l.x22);
}
