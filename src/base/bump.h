/* Cuts arrays out of one buffer. Run once without a buffer, the same code measures it. */
#pragma once

#include "base/integers.h"
#include "base/memory.h"

#include <stddef.h>

typedef struct {
    char *memory;
    int64_t used;
} Bump;

static inline void *bump_take(Bump *bump, int64_t count, int64_t size) {
    void *start = bump->memory ? bump->memory + bump->used : NULL;
    bump->used += round_up(count * size, CACHE_LINE);
    return start;
}
