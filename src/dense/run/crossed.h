/* Copying a piece of a band that its edge crosses. */
#pragma once

#include "dense/run/local.h"

/* The most rows or columns of such a piece. */
enum { CROSSED_EXTENT = 32 };

/* The copy's message is the piece, and lies on the host. Packed, it has just the band's elements,
 * whose number is the result. An alpha of 0 clears the target. */
int64_t crossed_copy(const Backend *backend, weft_type type, const Redistribution *redistribution,
                     const LocalCopy *copy);
