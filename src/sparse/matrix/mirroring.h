/* A multiply computes the blocks at C's positions. So those whose values are the mirror image's are
 * mirrored in place before the products are added, and again afterwards. */
#pragma once

#include "sparse/matrix/storage.h"

/* 0 for a matrix without a mirror. */
int64_t sparse_mirroring_bytes(const weft_sparse *c, int threads);

/* `to_positions` is true the first time. Unset blocks are left alone. */
void sparse_mirror_in_place(weft_sparse *c, bool to_positions, char *scratch);
