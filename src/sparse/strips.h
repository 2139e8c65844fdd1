/* One tick's multiply: cutting B into strips, and sending each to BLAS or to the stacks, unless
 * a device takes the tick. */
#pragma once

#include "sparse/regions.h"

void strips_multiply(Work *work, Regions *regions, const Tick *tick, const Panel *a, Panel *b);
