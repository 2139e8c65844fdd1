/* The buffers that a redistribution needs. */
#pragma once

#include "context/context.h"

/* A transfer's share of the workspace: `slots` outboxes and inboxes of these sizes in bytes. */
typedef struct {
    int64_t outbox, inbox;
    int slots;
    bool is_local; /* every rank already holds what it needs, so nothing is sent */
} Boxes;

/* For a redistribution of `rounds` rounds; `staged_bytes` is the room that transfer_stage will be
 * asked for. */
Boxes boxes_for(const Redistribution *redistribution, weft_type type, int64_t rounds, bool is_local,
                int64_t staged_bytes);

/* Above SATURATED if a message could be too large for MPI. */
int64_t boxes_bytes(const Boxes *boxes);

/* The part of its neighbours' workspaces that a rank reads at one time, which is resident in it. */
static inline int64_t boxes_visited_bytes(const Boxes *boxes, const Machine *machine) {
    return machine->node_ranks > 1 ? boxes->inbox : 0;
}
