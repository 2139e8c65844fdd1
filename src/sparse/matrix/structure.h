/* The values of a matrix that stores one triangle: mirror images, and the diagonal's blocks. */
#pragma once

#include "sparse/matrix/storage.h"

/* What makes one block's values of another's. Each part undoes itself, and they commute. */
typedef struct {
    bool transposes, conjugates, negates;
} BlockOp;

static inline BlockOp block_op_of(weft_op op, weft_type type) {
    return (BlockOp){op != WEFT_OP_N, op == WEFT_OP_C && elements[type].is_complex, false};
}

static inline BlockOp block_ops_combined(BlockOp a, BlockOp b) {
    return (BlockOp){a.transposes != b.transposes, a.conjugates != b.conjugates,
                     a.negates != b.negates};
}

static inline bool block_op_changes(BlockOp op) {
    return op.transposes | op.conjugates | op.negates;
}

/* Subtracting leaves a zero positive. */
static inline weft_scalar block_op_on_scalar(BlockOp op, weft_scalar x) {
    return (weft_scalar){op.negates ? 0 - x.real : x.real,
                         op.negates != op.conjugates ? 0 - x.imaginary : x.imaginary};
}

/* A(c, r) = mirror(A(r, c)) */
static inline BlockOp sparse_mirror(const weft_sparse *matrix) {
    return (BlockOp){true, matrix->structure == WEFT_HERMITIAN && elements[matrix->type].is_complex,
                     matrix->structure == WEFT_ANTISYMMETRIC};
}

static inline void block_op_copy(const weft_sparse *matrix, BlockOp op, const BlockCopy *copy) {
    backend_copy_block(&matrix->grid->context->backend, matrix->type, copy, op.transposes,
                       &(Update){.alpha = {op.negates ? -1 : 1, 0}, .conjugate = op.conjugates});
}

/* target = op(source), which has so many rows and columns. Neither has gaps. */
static inline void block_op_apply(const weft_sparse *matrix, BlockOp op, const void *source,
                                  void *target, int rows, int columns) {
    block_op_copy(
        matrix, op,
        &(BlockCopy){source, target, op.transposes ? columns : rows, rows, rows, columns});
}

/* Refuses a factor that would break the structure. `name` says what it is. */
weft_status sparse_check_factor(const weft_sparse *matrix, const char *name, weft_scalar factor);

/* Gives block (index, index) of a matrix with a structure what its stored triangle implies. */
void sparse_complete_block(const weft_sparse *matrix, int index, void *values);

/* Does that to all of the rank's, if it has a structure. `has_unset` is for the C of a multiply. */
void sparse_complete_diagonal(weft_sparse *matrix, bool has_unset);
