/* Copying a piece of a band that its edge crosses. */
#pragma once

#include "dense/run/local.h"

/* The copy's message is the piece, and lies on the host. An alpha of 0 clears the target. */
void crossed_copy(const Backend *backend, weft_type type, const Redistribution *redistribution,
                  const LocalCopy *copy);
