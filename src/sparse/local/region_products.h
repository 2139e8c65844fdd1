/* Regions on the processor: gathering plain matrices, calling BLAS, and scattering its result. */
#pragma once

#include "sparse/local/regions.h"

/* Multiplies the blocks of k that are worth merging, and marks them. The band and the strip have at
 * most `batch` blocks. Returns whether any products are left for stacks. */
bool regions_multiply(Regions *regions, Work *work, Range band, Range strip);
