/* Giving a matrix its negative zeros.
 *
 * Entries are added to zeros, since a file may repeat them, and +0 + -0 is +0. The other way round
 * addition does keep a sign: -0 + x is x, whatever x is. So the signs of all zeros are flipped, the
 * few that are to be negative get +0 added, and all are flipped back. */
#pragma once

#include "sparse/delivery.h"

/* Of this rank's elements, real and imaginary parts alike. */
void zeros_flip(AnyMatrix matrix);

/* Whether the value has a negative zero once it is rounded to the type. If so, `addend` is what to
 * add to its element between the flips. */
bool zeros_find_addend(weft_type type, weft_scalar value, weft_scalar *addend);
