/* What a rank has to work with. For planning, it is the least that any rank of a context has. */
#pragma once

#include "base/integers.h"

typedef struct {
    int64_t threads;
    int64_t cache_bytes;        /* a core's second level */
    int64_t shared_cache_bytes; /* its share of the levels beyond */
    int64_t device_units;       /* a GPU's multiprocessors; 0 without one */
    int64_t has_near_cores;     /* 1 if all of the node's cores have one last level */
    int64_t has_wide_kernels;   /* 1 for AVX2 or AVX-512 */
} Hardware;

/* Where nothing is known. */
#define USUAL_HARDWARE ((Hardware){1, 512 << 10, 4 << 20, 0, 0, 0})

/* A thread's data stays in its cache up to this size, beside what it is copied from or to. */
static inline int64_t hardware_cached_bytes(const Hardware *hardware) {
    return hardware->cache_bytes / 2;
}

/* And from this size on, it stays in no cache. A virtual machine sees the whole of a last level
 * that it shares with others, so a large share is not believed. */
static inline int64_t hardware_uncached_bytes(const Hardware *hardware) {
    return (hardware->cache_bytes +
            smaller(hardware->shared_cache_bytes, 8 * hardware->cache_bytes)) /
           2;
}
