/* Cuts arrays out of one buffer. Run once without a buffer, the same code measures it. */
#pragma once

#include "base/integers.h"
#include "base/memory.h"

#include <stddef.h>

typedef struct {
    char *memory;
    int64_t used;
} Carver;

static inline void *carve(Carver *carver, int64_t count, int64_t size) {
    void *start = carver->memory ? carver->memory + carver->used : NULL;
    carver->used += round_up(count * size, CACHE_LINE);
    return start;
}
