/* Brings patches of values, from whichever rank has them, into a dense or a block-sparse matrix.
 * Sparse sums and transposes, conversions and text files all move their data this way. */
#pragma once

#include "comm/all_to_all.h"
#include "dense/matrix.h"
#include "sparse/matrix/view.h"

/* One of the two is set. */
typedef struct {
    weft_matrix *dense;
    weft_sparse *sparse;
} AnyMatrix;

static inline const weft_grid *any_grid(AnyMatrix matrix) {
    return matrix.dense ? matrix.dense->grid : matrix.sparse->grid;
}

static inline weft_type any_type(AnyMatrix matrix) {
    return matrix.dense ? matrix.dense->type : matrix.sparse->type;
}

int64_t any_extent(AnyMatrix matrix, int d);

static inline uint64_t any_signature(AnyMatrix matrix) {
    return matrix.dense ? matrix_signature(matrix.dense) : sparse_signature(matrix.sparse);
}

/* Scales this rank's part. With 0 it becomes zeros, or empty. */
void any_scale(AnyMatrix matrix, weft_scalar beta);

/* A rectangle of the target. Whatever lies outside the target, or its stored triangle, is left out.
 */
typedef struct {
    int64_t corner[2], extent[2];
    const char *values;
    int64_t stride;
    BlockOp op; /* what makes the rectangle of them */
} Patch;

typedef struct Delivery Delivery;

/* Adds all of this rank's patches. It is called twice, and must do the same both times. */
typedef void PatchSource(Delivery *delivery, const void *user);

struct Delivery {
    AnyMatrix target;
    weft_scalar alpha; /* for the values on their way in */
    weft_scalar beta;  /* for the target, once the first run can no longer be refused */
    bool adds;         /* to what is there; otherwise each element may come only once */
    bool skips_zeros;  /* a part that is all zeros makes no block */
    bool borrows;      /* a whole block that stays on its rank is not copied, so must last */
    /* If set, a dense target's data are not block-cyclic, but each rank's rows from its start on.
     */
    const int64_t *row_starts;
    bool is_by_rows; /* and so they are stored */
    AllToAll exchange;
    PatchSource *source;
    const void *user;
    bool is_out_of_memory;
    bool has_overflowed; /* on this rank, single finite values have added up to infinity */
    int64_t overflow[2]; /* at this element */
};

/* Collective. Alpha is 1 and beta is 0, unless they are changed afterwards. */
weft_status delivery_open(Delivery *delivery, AnyMatrix target);

/* Collective. It may be repeated, as long as nothing else uses the context's workspace. */
weft_status delivery_run(Delivery *delivery, PatchSource *source, const void *user);

/* Collective. The source is a matrix, whose corner goes to (row, column) of the target. */
weft_status delivery_of_dense(Delivery *delivery, const weft_matrix *source, bool transpose,
                              int64_t row, int64_t column);
weft_status delivery_of_sparse(Delivery *delivery, const weft_sparse *source, bool transpose,
                               int64_t row, int64_t column);

/* ---- For a source ---- */

void delivery_add(Delivery *delivery, const Patch *patch);

/* For a block of a sparse target, even one without elements. The patch's corner is within it. */
void delivery_add_block(Delivery *delivery, int row, int column, Patch patch);

/* A walk's present block, with its corner at 0. */
static inline Patch patch_of_block(const BlockWalk *walk) {
    const BlockOp op = walk_op(walk);
    return (Patch){.extent = {walk_size(walk, ROWS), walk_size(walk, COLUMNS)},
                   .values = walk->block->values,
                   .stride = walk_size(walk, op.transposes ? COLUMNS : ROWS),
                   .op = op};
}
