/* Operations that change a rank's blocks one by one. */
#pragma once

#include "sparse/matrix/storage.h"

/* Takes a row that may have blocks, and returns a number. */
typedef int64_t RowVisitor(weft_sparse *matrix, int local_row, int thread, const void *user);

/* Visits such rows on the rank's threads, and adds their numbers up. */
int64_t sparse_each_row(weft_sparse *matrix, RowVisitor *visitor, const void *user);

/* The bytes of the rank's values. */
int64_t sparse_value_bytes(const weft_sparse *matrix);

void sparse_scale(weft_sparse *matrix, weft_scalar alpha);

/* Before products are added to C: scales it, or for a beta of 0 makes its blocks unset. Promised
 * blocks must have got their memory, and stay unset. */
void sparse_start_sum(weft_sparse *c, weft_scalar beta, bool has_unset);

/* After them: zeroes the blocks that are still unset, and filters. */
void sparse_end_sum(weft_sparse *c, double eps);
