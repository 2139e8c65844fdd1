/* A close look at the sum that makes one element of a product. */
#pragma once

#include "run/case.h"

/* Collective. The error that rounding can give the element at `place` of the whole C, beyond what
 * it gives a sum whose terms have random signs or one sign. It is 0 outside C's operand. */
long double rounding_beyond_usual(const Case *run, const int64_t place[2], weft_type precision);
