#include "solvers/halves.h"

#include "base/element.h"
#include "dense/plan/tuning.h"
#include "dense/run/structured_copy.h"
#include "dense/run/triangular.h"

Halves halves_at(const Solver *solver, const weft_matrix *matrix, int64_t cut) {
    const int64_t rest = order_of(matrix) - cut;
    const weft_matrix corner = solver->is_upper ? matrix_part(matrix, 0, cut, cut, rest)
                                                : matrix_part(matrix, cut, 0, rest, cut);
    return (Halves){matrix_part(matrix, 0, 0, cut, cut), matrix_as(&corner, WEFT_GENERAL),
                    matrix_part(matrix, cut, cut, rest, rest)};
}

int64_t halves_middle(const weft_matrix *matrix) {
    const int64_t half = order_of(matrix) / 2;
    return round_up(half, half > LEAF_ORDER ? LEAF_ORDER / 2 : TILE_MULTIPLE / 2);
}

bool solver_takes_leaf(const Solver *solver, const weft_matrix *matrix, int copies) {
    const int64_t order = order_of(matrix);
    return order <= TILE_MULTIPLE ||
           (order <= LEAF_ORDER &&
            sequence_can_hold(solver->sequence,
                              copies * order * order * elements[matrix->type].bytes));
}

weft_matrix solver_borrow_leaf(const Solver *solver, const weft_matrix *matrix) {
    const int64_t order = order_of(matrix);
    const Dimension *dimensions = matrix->distribution.dimensions;
    const weft_layout layout = {order,
                                order,
                                order,
                                order,
                                .source_row = dimensions[ROWS].axis.source,
                                .source_column = dimensions[COLUMNS].axis.source};
    return sequence_borrow(solver->sequence, matrix->grid, matrix->type, &layout);
}

weft_status solver_gather(const Solver *solver, const weft_matrix *matrix, weft_matrix *leaf) {
    return structured_copy(solver->sequence, &(Copy){solver->is_upper ? WEFT_OP_C : WEFT_OP_N,
                                                     weft_real(1), .a = matrix, .c = leaf});
}

weft_status solver_scatter(const Solver *solver, const weft_matrix *leaf, weft_matrix *matrix) {
    return solver_gather(solver, leaf, matrix);
}

Multiply solver_product(const Solver *solver, double alpha, weft_op op_a, const weft_matrix *a,
                        weft_op op_b, const weft_matrix *b, double beta, weft_matrix *c) {
    return solver->is_upper
               ? (Multiply){{op_b, op_a}, weft_real(alpha), weft_real(beta), {b, a}, .c = c}
               : (Multiply){{op_a, op_b}, weft_real(alpha), weft_real(beta), {a, b}, .c = c};
}

static weft_status apply(const Solver *solver, Triangular call) {
    call.side = solver->is_upper == (call.side == WEFT_LEFT) ? WEFT_RIGHT : WEFT_LEFT;
    return triangular_run(solver->sequence, &call);
}

weft_status solver_multiply(const Solver *solver, weft_side side, weft_op op, double alpha,
                            const weft_matrix *triangle, weft_matrix *b) {
    return apply(solver, (Triangular){false, side, op, weft_real(alpha), triangle, b});
}

weft_status solver_divide(const Solver *solver, weft_side side, weft_op op, double alpha,
                          const weft_matrix *triangle, weft_matrix *b) {
    return apply(solver, (Triangular){true, side, op, weft_real(alpha), triangle, b});
}
