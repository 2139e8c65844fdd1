/* Brings patches of values, from whichever rank has them, into a dense or a block-sparse matrix.
 * Sparse sums and transposes, conversions and text files all move their data this way. */
#pragma once

#include "comm/courier.h"
#include "dense/matrix.h"
#include "sparse/matrix/storage.h"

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

/* Makes this rank's part zero, or empty. */
void any_clear(AnyMatrix matrix);

/* A rectangle of the target. Whatever lies outside the target is left out. */
typedef struct {
    int64_t corner[2], extent[2];
    const char *values;
    int64_t stride;
    bool transpose; /* the values are stored the other way round */
} Patch;

typedef struct {
    AnyMatrix target;
    Update update;    /* for the values on their way in */
    bool adds;        /* to what is there; otherwise each element may come only once */
    bool skips_zeros; /* a part that is all zeros makes no block */
    Courier courier;
    bool is_out_of_memory;
} Delivery;

/* Collective. The update is a plain move unless it is changed afterwards. */
weft_status delivery_start(Delivery *delivery, AnyMatrix target);

void delivery_add(Delivery *delivery, const Patch *patch);

/* A whole block of a sparse target, even one without elements. The patch's place is not used. */
void delivery_add_block(Delivery *delivery, int row, int column, const Patch *patch);

/* This rank's part of a matrix, with its corner at (row, column) of the target. */
void delivery_add_dense(Delivery *delivery, const weft_matrix *source, bool transpose, int64_t row,
                        int64_t column);
void delivery_add_sparse(Delivery *delivery, const weft_sparse *source, int64_t row,
                         int64_t column);

/* Collective. `status` is what became of this rank's sending. */
weft_status delivery_finish(Delivery *delivery, weft_status status);
