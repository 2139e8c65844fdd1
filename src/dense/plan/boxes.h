/* The buffers that a redistribution needs. */
#pragma once

#include "comm/pipeline.h"
#include "context/machine.h"
#include "layout/redistribution.h"

/* For a redistribution of `rounds` rounds; `staged_bytes` is the room that pipeline_claim will be
 * asked for. */
Boxes boxes_for(const Redistribution *redistribution, weft_type type, int64_t rounds, bool is_local,
                int64_t staged_bytes);

/* Whether every rank already holds what it needs, so that nothing is sent. */
static inline bool boxes_are_local(const Boxes *boxes) {
    return boxes->inbox == 0;
}

/* The part of its neighbours' workspaces that a rank reads at one time, which is resident in it. */
static inline int64_t boxes_visited_bytes(const Boxes *boxes, const Machine *machine) {
    return machine->node_ranks > 1 ? boxes->inbox : 0;
}
