#include "dense/algorithms/lower.h"

#include "base/element.h"
#include "dense/plan/tuning.h"

Blocks lower_split(Lower lower, View x, int64_t cut) {
    const Range first = {0, cut};
    const Range second = {cut, view_extent(x, ROWS)};
    const View x21 = lower.is_upper ? view_part(x, first, second) : view_part(x, second, first);
    return (Blocks){view_part(x, first, first), view_as(lower.sequence, x21, WEFT_GENERAL),
                    view_part(x, second, second)};
}

int64_t lower_middle(View x) {
    const int64_t half = view_extent(x, ROWS) / 2;
    return round_up(half, half > LEAF_ORDER ? LEAF_ORDER / 2 : TILE_MULTIPLE / 2);
}

Step lower_product(Lower lower, double alpha, weft_op op_a, View a, weft_op op_b, View b,
                   double beta, View c) {
    Step step = {STEP_MULTIPLY, .alpha = weft_real(alpha), weft_real(beta), .views[C] = c};
    step.ops[lower.is_upper] = op_a;
    step.views[lower.is_upper] = a;
    step.ops[!lower.is_upper] = op_b;
    step.views[!lower.is_upper] = b;
    return step;
}

static weft_side stored_side(Lower lower, weft_side side) {
    return lower.is_upper == (side == WEFT_LEFT) ? WEFT_RIGHT : WEFT_LEFT;
}

void lower_trmm(Lower lower, weft_side side, weft_op op, double alpha, View l, View b) {
    append_trmm(lower.sequence, stored_side(lower, side), op, weft_real(alpha), l, b);
}

void lower_trsm(Lower lower, weft_side side, weft_op op, double alpha, View l, View b) {
    append_trsm(lower.sequence, stored_side(lower, side), op, weft_real(alpha), l, b);
}

/* After a failure every block is one, which ends the recursions. */
bool lower_is_leaf(Lower lower, View x, int copies) {
    const int64_t order = view_extent(x, ROWS);
    const int bytes = elements[lower.sequence->operands[C]->type].bytes;
    return order <= TILE_MULTIPLE || lower.sequence->status != WEFT_OK ||
           (order <= LEAF_ORDER &&
            sequence_can_hold(lower.sequence, copies * order * order * bytes));
}

View lower_allocate_leaf(Lower lower, View x) {
    const int64_t order = view_extent(x, ROWS);
    const Distribution stored = sequence_matrix(lower.sequence, x).distribution;
    const weft_layout layout = {order,
                                order,
                                order,
                                order,
                                .source_row = stored.dimensions[ROWS].axis.source,
                                .source_column = stored.dimensions[COLUMNS].axis.source};
    return sequence_allocate(lower.sequence, AS_STORED, &layout);
}

void lower_move_leaf(Lower lower, View source, View target) {
    append_structured_copy(lower.sequence, copy_step(lower.is_upper ? WEFT_OP_C : WEFT_OP_N,
                                                     weft_real(1), source, weft_real(0), target));
}
