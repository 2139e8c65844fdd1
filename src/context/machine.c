#include "context/machine.h"

#include "base/status.h"

#include <inttypes.h>
#include <string.h>

int64_t weft_default_memory_limit(int64_t operand_bytes) {
    return larger(64 << 20, operand_bytes / 4);
}

weft_status machine_refuse(const Machine *machine, int64_t bytes) {
    return FAIL(WEFT_ERROR_MEMORY,
                "a memory limit of %" PRId64 " bytes is too small: this call needs %" PRId64,
                machine->memory_limit, bytes + (int64_t)sizeof(PlanCache));
}

weft_status machine_check_layers(int layers, int ranks) {
    if (layers > 0 && ranks % layers != 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%d layers do not divide the grid's %d rank%s", layers,
                    ranks, ranks == 1 ? "" : "s");
    }
    return WEFT_OK;
}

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
