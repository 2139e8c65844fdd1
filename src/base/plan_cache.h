/* Recent plans, by the signature of the call that they were made for. A plan holds no pointers, so
 * it is cached as bytes and needs no release. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The cache counts against memory limits, so a larger one would refuse limits that now suffice. */
enum { PLAN_CACHE_ENTRIES = 13, PLAN_CACHE_ENTRY_BYTES = 448 };

typedef struct {
    uint64_t signatures[PLAN_CACHE_ENTRIES];
    unsigned char plans[PLAN_CACHE_ENTRIES][PLAN_CACHE_ENTRY_BYTES];
    uint64_t stored; /* the oldest entry makes way */
} PlanCache;

bool plan_cache_find(const PlanCache *cache, uint64_t signature, void *plan, size_t bytes);
void plan_cache_store(PlanCache *cache, uint64_t signature, const void *plan, size_t bytes);
