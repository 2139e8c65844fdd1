/* The least hospitable thread that a program may call Weft from. */
#pragma once

#include "weft.h"

#include <stdbool.h>
#include <stddef.h>

/* What OpenBLAS 0.3.21 leaves free of a stack of 128 KiB. */
enum { SMALL_STACK = 64 << 10 };

/* Runs `body` with that many bytes of free stack, and with a signal on every invalid operation,
 * division by zero and overflow. Afterwards those must still be on, for OpenMP's threads too. MPI
 * must allow calls from that thread. The test is skipped if the processor has no traps. */
void run_as_guest(void (*body)(void), size_t stack_bytes);

/* A NaN on which any arithmetic traps, as real number `index` of the data: a complex element has
 * two. Different marks, up to 2^22, give different bits. */
void put_signalling_nan(weft_type type, void *data, int64_t index, uint32_t mark, bool is_negative);
