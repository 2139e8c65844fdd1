/* One step's multiply: cutting B into strips, and sending each to BLAS or to the stacks, unless
 * a device takes the step. */
#pragma once

#include "sparse/local/regions.h"

void strips_multiply(Work *work, Regions *regions, const SparseStep *step, const Panel *a,
                     Panel *b);
