/* A symmetric or Hermitian input times a few vectors. With T the stored triangle and S the same
 * without its diagonal,
 *
 *     C = alpha T B + beta C;  C += alpha S^T B
 *
 * and alike on the right. So the matrix can stay where it lies, and only vectors travel. */
#include "base/element.h"
#include "dense/algorithms/algorithms.h"
#include "dense/plan/tuning.h"

static weft_op mirror_op(weft_structure structure) {
    return structure == WEFT_HERMITIAN ? WEFT_OP_C : WEFT_OP_T;
}

bool symm_is_thin(const weft_matrix *const matrices[OPERANDS], const weft_op ops[2]) {
    const Operand side = structure_has_mirror(matrices[A]->structure) ? A : B;
    const weft_matrix *square = matrices[side];
    const weft_context *context = square->grid->context;
    if (!structure_has_mirror(square->structure) || matrices[!side]->band.is_partial ||
        matrices[C]->band.is_partial || context->algorithm != WEFT_ALGORITHM_AUTO ||
        context->layers != 0) {
        return false;
    }
    const Machine machine = context_machine(context, 0);
    const int ratio = machine_is_one_node(&machine) ? THIN_SYMM_RATIO : 1;
    const int *shape = square->grid->map.shape;
    const int64_t order = square->layout.rows;
    const int64_t vectors = matrix_extent(matrices[C], side == A ? COLUMNS : ROWS);
    return order >= LEAST_THIN_ORDER && vectors <= order / ratio / (shape[ROWS] + shape[COLUMNS]) &&
           (ops[side] == WEFT_OP_N || ops[side] == mirror_op(square->structure) ||
            !elements[square->type].is_complex);
}

void append_thin_symm(Sequence *sequence, Step step) {
    const Operand side = structure_has_mirror(step.views[A].structure) ? A : B;
    View *triangle = &step.views[side];
    const weft_op mirror = mirror_op(triangle->structure);
    triangle->structure = WEFT_TRIANGULAR;
    step.ops[side] = WEFT_OP_N;
    sequence_append(sequence, step);
    triangle->band = band_without_diagonal(&triangle->band);
    step.ops[side] = mirror;
    step.beta = weft_real(1);
    sequence_append(sequence, step);
}
