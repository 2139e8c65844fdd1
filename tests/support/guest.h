/* The least hospitable thread that a program may call Weft from. */
#pragma once

#include "weft.h"

#include <stdbool.h>

/* Runs `body` with a stack of 128 KiB, and with a signal on every invalid operation, division by
 * zero and overflow. Afterwards those must still be on, for OpenMP's threads too. MPI must allow
 * calls from that thread. The test is skipped if the processor has no traps. */
void run_as_guest(void (*body)(void));

/* A NaN on which any arithmetic traps, as real number `index` of the data: a complex element has
 * two. Different marks, up to 2^22, give different bits. */
void put_signalling_nan(weft_type type, void *data, int64_t index, uint32_t mark, bool is_negative);
