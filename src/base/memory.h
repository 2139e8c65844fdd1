/* Large zeroed buffers. */
#pragma once

#include <stdint.h>

enum { CACHE_LINE = 64 };

/* Aligned to a cache line at least. NULL if the system refuses. */
void *memory_allocate(int64_t bytes);

/* `bytes` is what was asked for. */
void memory_release(void *memory, int64_t bytes);
