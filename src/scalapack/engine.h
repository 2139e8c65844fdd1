/* A Weft context for each list of ranks, which all grids on those ranks share.
 *
 * Many programs make a grid for each task and never free it. Buffers for each would add up. */
#pragma once

#include "scalapack/call.h"

typedef struct Engine {
    weft_context *context;
    MPI_Group ranks;
    int users;
    /* These are the same on all of its ranks. */
    int serial;
    bool keeps_buffers, has_threads, offloads_all;
    struct Engine *next;
} Engine;

/* Collective. Each adds a user to the engine for the communicator's ranks in their order. The first
 * gives NULL if there is none. */
Engine *engine_share(MPI_Comm communicator);
Engine *engine_start(const Call *call, MPI_Comm communicator);

/* The last user's release frees it. */
void engine_release(Engine *engine);
