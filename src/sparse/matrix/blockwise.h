/* Operations that take a rank's blocks one by one. */
#pragma once

#include "sparse/matrix/storage.h"

/* Also sets every block's norm_bound to 0, for "not known". */
void sparse_scale(weft_sparse *matrix, weft_scalar alpha);

/* Sets every block's norm. That is scratch, so the matrix counts as unchanged. */
void sparse_measure(const weft_sparse *matrix);

/* With `trusts_norms`, a block whose norm_bound is well above eps is kept without being read. */
void sparse_filter(weft_sparse *matrix, double eps, bool trusts_norms);
