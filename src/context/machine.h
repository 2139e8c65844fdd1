/* All that a planner may know beside the operands. It is the same on every rank. And the
 * cache of its plans. */
#pragma once

#include "base/hardware.h"
#include "weft.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int ranks;
    int node_ranks; /* so many consecutive ranks share memory; 1 if none do */
    int64_t memory_limit;
    bool uses_device;
    Hardware hardware;
    int64_t held_bytes; /* of the limit, by the operation that this call is a step of */
    bool uses_3m;
} Machine;

/* What an operation leaves to one of its steps. Zeroed, it is a call of its own. */
typedef struct {
    int64_t memory_limit;
    int64_t held_bytes; /* at the start of the workspace */
} Budget;

static inline bool machine_is_one_node(const Machine *machine) {
    return machine->node_ranks >= machine->ranks;
}

/* Recent plans, which hold no pointers. The cache counts against memory limits, so a larger one
 * would refuse limits that now suffice. */
enum { PLAN_CACHE_ENTRIES = 13, PLAN_CACHE_ENTRY_BYTES = 448 };

typedef struct {
    uint64_t signatures[PLAN_CACHE_ENTRIES];
    unsigned char plans[PLAN_CACHE_ENTRIES][PLAN_CACHE_ENTRY_BYTES];
    uint64_t stored; /* the oldest entry makes way */
} PlanCache;

bool plan_cache_find(const PlanCache *cache, uint64_t signature, void *plan, size_t bytes);
void plan_cache_store(PlanCache *cache, uint64_t signature, const void *plan, size_t bytes);

/* What a plan's buffers may take: cached plans count as workspace too. */
static inline int64_t machine_buffer_limit(const Machine *machine) {
    return machine->memory_limit - machine->held_bytes - (int64_t)sizeof(PlanCache);
}

/* The failure of a planner whose smallest plan needs `bytes` of buffers. */
weft_status machine_refuse(const Machine *machine, int64_t bytes);

/* An argument error unless a forced number of layers divides the `ranks` that multiply. */
weft_status machine_check_layers(int layers, int ranks);
