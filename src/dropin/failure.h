/* The routines that a drop-in replaces have no status, so a failure ends the program. */
#pragma once

#include "dropin/call.h"

#include <mpi.h>
#include <stdint.h>

/* For a failure that this rank may be alone with. */
_Noreturn void call_abort(const Call *call, const char *cause);

/* For one that all ranks of the communicator have met. The first speaks for them. */
_Noreturn void call_abort_together(const Call *call, MPI_Comm communicator, const char *cause);

/* Zeroed memory, or the end of the program. */
void *call_allocate(const Call *call, int64_t count, int64_t size) __attribute__((returns_nonnull));
