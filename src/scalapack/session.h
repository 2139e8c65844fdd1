/* What Weft keeps for a BLACS grid.
 *
 * BLACS reuses the numbers of freed contexts, so a session hangs on the grid's communicator as an
 * MPI attribute, and ends when BLACS frees that or MPI ends. */
#pragma once

#include "scalapack/call.h"

typedef struct Session {
    /* BLACS's own, for its point-to-point messages. Only collectives may be used on it, which MPI
     * keeps apart from those. */
    MPI_Comm communicator;
    int rank, ranks;
    weft_context *context;
    weft_grid *grid;
    bool records, has_threads, offloads_all; /* the same on every rank */
    struct Session *next;
} Session;

/* The session of the call's context. Collective the first time. */
Session *session_find(const Call *call, const Placement *placement);

/* ScaLAPACK's routines have no status, so a failure ends the program. With a session, all of its
 * ranks have met the failure, and one speaks for them. */
_Noreturn void session_abort(const Call *call, const Session *session, const char *cause);

/* Zeroed memory, or the end of the program. */
void *call_allocate(const Call *call, int64_t count, int64_t size) __attribute__((returns_nonnull));
