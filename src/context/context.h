/* What lasts between calls, and how a collective operation starts and ends. */
#pragma once

#include "backend/backend.h"
#include "backend/device/facts.h"
#include "base/memory.h"
#include "base/shapes.h"
#include "comm/pipeline.h"
#include "context/machine.h"
#include "layout/redistribution.h"

/* A multiply needs one for each operand, and for the mirror of each input. The transfers of a list
 * take turns in all but the first. */
enum { CHANNELS = 8 };

/* Which device a rank uses. It is chosen together with the node's other ranks, and opened by the
 * rank alone when a call first needs it. */
typedef struct {
    weft_backend backend; /* as it was asked for */
    int usual_number;     /* WEFT_DEVICE, or WEFT_DEFAULT_DEVICE */
    DeviceSettings settings;

    const DeviceApi *api; /* NULL if this rank has only its processor */
    int sharers, sharers_in_context;
    unsigned lacks; /* the abilities that the auto back end found missing */
    DeviceFacts facts;
    weft_device description;
    char *absence;                        /* why there is none, if the back end requires one */
    int64_t refuses[WEFT_COMPLEX128 + 1]; /* by type: 1 if context_device fails on some rank */

    const struct Copier *copier; /* during a dense call with a matrix on the device */
    int64_t matrices;            /* that lie on the device */
} DeviceChoice;

/* The steps of a recent dense call. */
enum { KEPT_LISTS = 8 };
typedef struct {
    uint64_t signature, scalars;
    List memory;
} KeptList;

struct weft_grid {
    weft_context *context;
    Grid map;
    int position[2];
};

struct weft_context {
    Communicator comm;
    weft_grid column_of_ranks;
    Workspace workspace;
    Backend backend;
    Meter meter;
    PlanCache plans;
    KeptList kept_lists[KEPT_LISTS];
    int oldest_list;
    List running_copies; /* of a list, by channel: too large for a program's stack */
    ShapeTable shapes;

    weft_algorithm algorithm;
    int layers; /* 0 leaves them to the planner */
    int64_t memory_limit;
    bool shared_memory, cross_checks, uses_3m;
    int default_threads;
    Hardware hardware; /* the same on every rank, as of the last cross-check */

    DeviceChoice devices;
    bool uses_devices; /* some rank has one, or lacks the one that it must have */
    Link link;
    double unattended_flops; /* done since context_progress */

    /* These lists have room for every rank, and lie in one allocation. */
    void *lists;
    ChannelState channels[CHANNELS];
    Message *incoming[CHANNELS][MOST_SLOTS], *outgoing;
    char **contents; /* where each content of the outgoing messages lies */
    Packed *copied;
    Overlap *scratch;
    BroadcastGroup group;
    int *children;
};

/* The same ranks in one row. It lasts as long as the grid. */
void grid_flatten(const weft_grid *grid, weft_grid *flat);

void grid_of_one_column(weft_context *context, weft_grid *grid);

int grid_rank_at(const weft_grid *grid, int row, int column);

/* Collective on the node. Gives the options their first values, from the environment and hwloc. */
weft_status options_start(weft_context *context);

/* Collective. Closes the device that was in use. A missing one is not yet a failure. */
weft_status devices_choose(weft_context *context, weft_backend backend, int number);
void devices_release(weft_context *context);

/* This rank's device, with the abilities for some work in a type, or NULL if that work is the
 * processor's. Ranks may fail alone, and must then agree. */
weft_status context_device(weft_context *context, weft_type type, unsigned abilities,
                           Device **device);

/* `operand_bytes`, which sets the default limit, must be the same on every rank. */
Machine context_machine(const weft_context *context, int64_t operand_bytes);

/* As far as they share memory. */
Nodes context_nodes(const weft_context *context);

/* Whether a rank's messages will be read in its workspace, if the system grants shared memory. */
bool context_is_neighbour(const weft_context *context, int rank);

/* A hash of the options on which ranks must agree. */
uint64_t context_signature(const weft_context *context);

/* The list with this signature, or else the oldest. */
KeptList *context_find_list(weft_context *context, uint64_t signature);

/* Collective, unless the caller has switched cross-checks off. As comm_agree_on, and it brings the
 * threads of `hardware` up to date: a rank may set its own at any time. */
static inline weft_status context_cross_check(weft_context *context, weft_status status,
                                              uint64_t signature) {
    if (!context->cross_checks) {
        return status;
    }
    context->hardware.threads = context->backend.threads;
    const weft_status agreed =
        comm_vote(&context->comm, status, signature, &context->hardware.threads, 1);
    return agreed != WEFT_OK ? agreed : status;
}

/* Where the present call has its buffers. */
static inline const Workspace *context_workspace(const weft_context *context) {
    return context->link.device ? &context->link.buffers : &context->workspace;
}

static inline Channel context_channel(weft_context *context, int number) {
    return (Channel){&context->comm, context_workspace(context), &context->meter, .number = number,
                     .link = context->link.device ? &context->link : NULL};
}

/* Frees the channels, by waiting until neighbours have read what earlier calls left for them. */
void context_settle(weft_context *context);

/* As channel_progress and channel_bytes_in_flight, for all channels. */
void context_progress(weft_context *context);
int64_t context_bytes_in_flight(const weft_context *context);

/* Collective. Provides `bytes` of workspace for a call that all ranks have agreed on. */
weft_status context_reserve(weft_context *context, const Machine *machine, int64_t bytes);

/* Where a call's buffers start. A workspace of no bytes has no address. */
static inline char *context_room(const weft_context *context, Budget budget) {
    char *memory = context_workspace(context)->memory;
    return budget.held_bytes > 0 ? memory + budget.held_bytes : memory;
}

void context_note_plan(weft_context *context, weft_algorithm algorithm, int classes, int64_t steps);

/* After context_note_plan, which notes a single layer. */
static inline void context_note_layers(weft_context *context, int layers) {
    context->meter.counters[WEFT_COUNTER_LAYERS] = layers;
}
