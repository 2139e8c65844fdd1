#include "base/plan_cache.h"

#include <string.h>

bool plan_cache_find(const PlanCache *cache, uint64_t signature, void *plan, size_t bytes) {
    for (size_t entry = 0; entry < PLAN_CACHE_ENTRIES && entry < cache->stored; entry++) {
        if (cache->signatures[entry] == signature) {
            memcpy(plan, cache->plans[entry], bytes);
            return true;
        }
    }
    return false;
}

void plan_cache_store(PlanCache *cache, uint64_t signature, const void *plan, size_t bytes) {
    const size_t entry = cache->stored++ % PLAN_CACHE_ENTRIES;
    cache->signatures[entry] = signature;
    memcpy(cache->plans[entry], plan, bytes);
}
