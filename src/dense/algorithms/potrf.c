/* The right-looking Cholesky factorisation. For each panel,
 *
 *     A11 = L11 L11^H;  L21 = A21 L11^-H;  A22 -= L21 L21^H */
#include "dense/algorithms/lower.h"
#include "dense/plan/tuning.h"

#include <math.h>

enum { PANELS = 16 };

/* The columns before a failed pivot go back into A, as LAPACK leaves them. */
static void factor_leaf(Lower lower, View a) {
    Sequence *sequence = lower.sequence;
    const int64_t mark = sequence_mark(sequence);
    const View leaf = lower_allocate_leaf(lower, a);
    const View l = view_as(sequence, a, WEFT_TRIANGULAR);
    lower_move_leaf(lower, l, leaf);
    sequence_append(sequence,
                    (Step){STEP_POTRF, .views[C] = leaf, .first_pivot = a.ranges[ROWS].begin});
    lower_move_leaf(lower, leaf, l);
    sequence_release(sequence, mark);
    sequence_append(sequence, (Step){.kind = STEP_CHECK_PIVOTS});
}

/* Wide panels keep the update fast. Narrow ones leave it more of the work, and keep the ranks that
 * lack the panel waiting less. So the width follows the side of a rank's part. */
static int64_t panel_width(const Sequence *sequence, View a) {
    const int ranks = grid_size(&sequence->operands[C]->grid->map);
    const double side = (double)view_extent(a, ROWS) / sqrt(ranks);
    const int64_t width =
        sequence->context->uses_devices
            ? DEVICE_DEPTH / 2
            : smaller(round_up((int64_t)side / PANELS + 1, THIN_SOLVE_DEPTH), CHOLESKY_PANEL);
    return smaller(width, lower_middle(a));
}

void append_potrf(Sequence *sequence, View a) {
    const Lower lower = lower_for(sequence, a);
    while (!lower_is_leaf(lower, a, 1)) {
        const Blocks p = lower_split(lower, a, panel_width(sequence, a));
        append_potrf(sequence, p.x11);
        lower_trsm(lower, WEFT_RIGHT, WEFT_OP_C, 1, view_as(sequence, p.x11, WEFT_TRIANGULAR),
                   p.x21);
        sequence_append(sequence,
                        lower_product(lower, -1, WEFT_OP_N, p.x21, WEFT_OP_C, p.x21, 1, p.x22));
        a = p.x22;
    }
    factor_leaf(lower, a);
}
