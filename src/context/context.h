/* What lasts between calls, and how a collective operation starts and ends. */
#pragma once

#include "backend/backend.h"
#include "base/shapes.h"
#include "comm/exchange.h"
#include "context/devices.h"
#include "context/machine.h"
#include "layout/redistribution.h"

enum {
    LANES = 3, /* one for each operand */
    SLOTS = 2, /* one round travels while the one before it is in use */
    SMALL_BUFFER_BYTES = 68 << 10,
};

/* The lists with which one operand's messages are tracked. Each has room for every rank, so that
 * nothing is allocated, and nothing can fail, once data moves. */
typedef struct {
    Batch sends[SLOTS], receives[SLOTS];
    Message *incoming[SLOTS];
} Lane;

/* Lets MPI move the lane's messages, without waiting. */
void lane_progress(Lane *lane);

/* Waits until no other rank needs the lane's buffers. */
void lane_drain(Lane *lane, const Channel *channel);

struct weft_context {
    Communicator comm;
    Workspace workspace;
    Backend backend;
    Meter meter;
    PlanCache plans;
    ShapeTable shapes;

    weft_algorithm algorithm;
    int layers; /* 0 leaves them to the planner */
    int64_t memory_limit;
    bool shared_memory, cross_checks;
    int default_threads;

    DeviceChoice devices;
    bool uses_devices; /* some rank has one, or lacks the one that it must have */

    Lane lanes[LANES];
    Message *outgoing;
    const void **packed; /* where each content of the outgoing messages lies */
    Overlap *scratch;
    char *small_buffers; /* for calls without a plan; too much for a small stack */
};

struct weft_grid {
    weft_context *context;
    Grid map;
    int position[2];
    int cells[]; /* of a mapped grid; after them comes each cell's rank */
};

int grid_rank_at(const weft_grid *grid, int row, int column);

/* `operand_bytes`, which sets the default limit, must be the same on every rank. */
Machine context_machine(const weft_context *context, int64_t operand_bytes);

/* Whether a rank's messages will be read in its workspace, if the system grants shared memory. */
bool context_is_neighbour(const weft_context *context, int rank);

/* A hash of the options on which ranks must agree. */
uint64_t context_signature(const weft_context *context);

/* Collective, unless the caller has switched cross-checks off. As comm_agree_on. */
static inline weft_status context_cross_check(const weft_context *context, weft_status status,
                                              uint64_t signature) {
    return context->cross_checks ? comm_agree_on(&context->comm, status, signature) : status;
}

/* Waits until neighbours have read all that earlier calls left for them, which frees the lanes. */
void context_settle(weft_context *context);

/* Collective. Provides `bytes` of workspace for a call that all ranks have agreed on. */
weft_status context_reserve(weft_context *context, const Machine *machine, int64_t bytes);

void context_note_plan(weft_context *context, weft_algorithm algorithm, int classes, int64_t steps);

/* After context_note_plan, which notes a single layer. */
static inline void context_note_layers(weft_context *context, int layers) {
    context->meter.counters[WEFT_COUNTER_LAYERS] = layers;
}
