/* A matrix of small blocks times a few vectors. Every rank gets all of X, multiplies its blocks
 * where they lie, and the ranks' whole Ys are summed. That is no more data than the lists of
 * blocks that each rank has anyway. A Laplacian of order 90,000 takes a tenth of the time that it
 * does as a block-sparse product. */
#pragma once

#include "sparse/matrix/storage.h"

bool vectors_suit(weft_op op, const weft_sparse *a, int64_t width);

/* Collective. As weft_sparse_multiply_dense, whose checks have passed. */
weft_status vectors_multiply(weft_scalar alpha, const weft_sparse *a, const weft_matrix *x,
                             weft_scalar beta, weft_matrix *y);
