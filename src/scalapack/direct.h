/* Small calls that need no message. ScaLAPACK takes a few hundred nanoseconds over those, about as
 * long as describing three matrices to Weft does, so they are done here. */
#pragma once

#include "scalapack/descriptor.h"

/* Whether the call is of that kind. The same on every rank. */
bool direct_applies(const Call *call, const Part parts[OPERANDS], bool has_threads);

/* Inputs must not overlap C, except that A may be C itself in a sum without a transpose. */
void direct_run(const Call *call, const Part parts[OPERANDS]);
