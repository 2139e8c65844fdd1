/* What Weft keeps for a BLACS grid.
 *
 * BLACS reuses the numbers of freed contexts, so a session hangs on the grid's communicator as an
 * MPI attribute. It ends with the next call after BLACS has freed that, or when MPI ends. */
#pragma once

#include "scalapack/engine.h"

#include <stdatomic.h>

typedef struct Session {
    /* BLACS's own, for its point-to-point messages. Only collectives may be used on it, which MPI
     * keeps apart from those. */
    MPI_Comm communicator;
    int ranks;
    Engine *engine; /* NULL once MPI has ended */
    weft_grid *grid;
    bool records;          /* the same on every rank */
    atomic_bool is_orphan; /* the communicator is gone */
    struct Session *next;
} Session;

/* The session of the call's context. Collective the first time. */
Session *session_find(const Call *call, const Placement *placement);
