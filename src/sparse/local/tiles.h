/* One step's multiply: cutting B into tiles, and sending each to BLAS or to the stacks, unless a
 * device takes the step. */
#pragma once

#include "sparse/local/regions.h"

/* Without values, the step only promises the blocks of C that it reaches. */
void tiles_multiply(Work *work, Regions *regions, const SparseStep *step, SparsePanel *a,
                    SparsePanel *b);
