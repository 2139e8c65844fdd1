/* A Weft context for each set of ranks, which all grids on those ranks share.
 *
 * Many programs make a grid for each task and never free it. Buffers for each would add up. */
#pragma once

#include "dropin/call.h"
#include "weft.h"

#include <stdbool.h>

/* More grids than a program copies between in one phase of its work. */
enum { KNOWN_GRIDS = 8 };

/* It is known by where the ranks are in it, since BLACS reuses the numbers of freed contexts. */
typedef struct {
    weft_grid *grid;
    Placement placement;
} KnownGrid;

typedef struct Engine {
    weft_context *context;
    MPI_Group ranks;
    int rank; /* in the context, which has the order of MPI_COMM_WORLD */
    int users;
    KnownGrid known[KNOWN_GRIDS]; /* p?gemr2d's, the latest used first; the same on all ranks */
    /* These are the same on all of its ranks. */
    int serial;
    bool keeps_buffers;
    struct Engine *next;
} Engine;

/* Collective. Each adds a user to the engine for the communicator's ranks. The first gives NULL if
 * there is none. */
Engine *engine_share(MPI_Comm communicator);
Engine *engine_start(const Call *call, MPI_Comm communicator);

/* Collective. The grid in which each rank has the position it gives; NULL if there is a gap. */
weft_grid *engine_map_grid(const Engine *engine, const Call *call, MPI_Comm communicator,
                           const Placement *placement);

/* The last user's release frees it. */
void engine_release(Engine *engine);
