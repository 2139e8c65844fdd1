/* Large zeroed buffers, arrays that are cut from one buffer, and arrays that grow. */
#pragma once

#include "base/integers.h"
#include "weft.h"

#include <stddef.h>

enum { CACHE_LINE = 64 };

/* Asks for every cache line of some bytes, without waiting for them. */
static inline __attribute__((always_inline)) void request_bytes(const void *start, int64_t bytes) {
    for (int64_t offset = 0; offset < bytes - 1; offset += CACHE_LINE) {
        __builtin_prefetch((const char *)start + offset);
    }
    __builtin_prefetch((const char *)start + bytes - 1);
}

/* Aligned to a cache line at least. NULL if the system refuses. */
void *memory_allocate(int64_t bytes);

/* `bytes` is what was asked for. */
void memory_release(void *memory, int64_t bytes);

/* Run once without a buffer, the code that takes arrays measures them. */
typedef struct {
    char *memory;
    int64_t used;
} Bump;

static inline void *bump_take(Bump *bump, int64_t count, int64_t size) {
    void *start = bump->memory ? bump->memory + bump->used : NULL;
    bump->used += round_up(count * size, CACHE_LINE);
    return start;
}

typedef struct {
    void *items;
    int64_t bytes;
} List;

/* Makes room for so many items, and keeps those that it has. Free `items` in the end. */
weft_status list_reserve(List *list, int64_t count, int64_t size);
