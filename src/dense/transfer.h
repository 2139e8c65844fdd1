/* The one way in which dense data moves: along a route, a leg at a time, with the next leg started
 * before this one is finished. All ranks start and finish the same legs in the same order. */
#pragma once

#include "dense/local.h"

/* A transfer's share of the workspace: `slots` outboxes and inboxes of these sizes in bytes. */
typedef struct {
    int64_t outbox, inbox;
    int slots;
    bool is_local; /* every rank already holds what it needs, so nothing is sent */
} Boxes;

/* For a route of `legs` legs; `staged_bytes` is the room that transfer_stage will be asked for. */
Boxes boxes_for(const Route *route, weft_type type, int64_t legs, bool is_local,
                int64_t staged_bytes);

/* Above SATURATED if a message could be too large for MPI. */
int64_t boxes_bytes(const Boxes *boxes);

/* The part of its neighbours' workspaces that a rank reads at one time, which is resident in it. */
static inline int64_t boxes_visited_bytes(const Boxes *boxes, const Machine *machine) {
    return machine->node_ranks > 1 ? boxes->inbox : 0;
}

typedef struct {
    Place source;
    int parcels;
    bool uses_network;
} Pending;

typedef struct {
    weft_context *context;
    Channel channel;
    Lane *lane;
    Route route;
    weft_type type;
    bool transpose;
    Boxes boxes;
    char *memory;

    int outbox;          /* the slot that was last claimed */
    int64_t outbox_used; /* -1 if the coming leg has claimed none */
    int64_t started, finished;
    Pending pending[SLOTS];
} Transfer;

/* Takes boxes_bytes from `*memory`. Transfers that run together need different lanes. */
void transfer_open(Transfer *transfer, weft_context *context, int lane, const Route *route,
                   weft_type type, bool transpose, const Boxes *boxes, char **memory);

/* Room in which to compute the source of the coming leg, from where it can be sent uncopied. */
char *transfer_stage(Transfer *transfer, int64_t bytes);

/* Posts the leg's receives, then packs and sends. The source must last until the leg is finished.
 * With NULL as its data, the rank has already put its own part in place. */
void transfer_start(Transfer *transfer, const Leg *leg, const Place *source);

/* Finishes the oldest leg by updating the target with what arrives. */
void transfer_finish(Transfer *transfer, const Place *target, const Update *update);

/* Finishes the oldest leg without a copy, if it is a single parcel without gaps: `place` gets the
 * data and stride, which hold until transfer_return. Otherwise does nothing and gives false. */
bool transfer_borrow(Transfer *transfer, Place *place);
void transfer_return(Transfer *transfer);

/* Whether a leg that is not yet finished sends or receives through MPI, and so needs progress. */
bool transfer_awaits_network(const Transfer *transfer);
void transfer_progress(Transfer *transfer);

/* Waits until no other rank needs this one to call MPI. Neighbours may still be reading its
 * buffers, until context_settle. */
void transfer_close(Transfer *transfer);

/* Where a parcel lies in its source or target, if it has no gaps there. */
bool parcel_locate(const Route *route, const Parcel *parcel, Side side, weft_type type,
                   const Place *whole, Place *place);
