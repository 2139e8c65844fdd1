/* p?gemr2d and p?trmr2d: a copy between two grids, which only their own members can describe. */
#pragma once

#include "scalapack/call.h"

/* Collective over the call's context. It has its name, positions, type, sizes and any triangle of
 * C. Outside a matrix's grid, only the context of its descriptor is read. */
void redistribute(Call *call, MatrixArguments source, MatrixArguments target);
