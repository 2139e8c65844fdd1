/* What Weft keeps for one of the program's grids.
 *
 * The numbers of freed grids are reused, so a session hangs on the grid's communicator as an MPI
 * attribute. It ends with the next call after that has been freed, or when MPI ends. */
#pragma once

#include "dropin/engine.h"

#include <stdatomic.h>

typedef struct Session {
    /* The program's. Only collectives may be used on it, which MPI keeps apart from its messages.
     */
    MPI_Comm communicator;
    int ranks;
    Engine *engine; /* NULL once MPI has ended */
    weft_grid *grid;
    /* These two are the same on every rank. */
    bool records;
    bool would_leave_gpu;  /* some rank has no device in Weft, and one in the program's library */
    atomic_bool is_orphan; /* the communicator is gone */
    struct Session *next;
} Session;

/* Collective the first time. The communicator's ranks must make up the grid. */
Session *session_find(const Call *call, MPI_Comm communicator, const Placement *placement);
