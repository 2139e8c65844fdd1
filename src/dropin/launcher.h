/* This process as one of a job's ranks. */
#pragma once

#include "base/launch.h"

#include <stdbool.h>

/* Whether this process has ever started MPI. An exported LD_PRELOAD also reaches shells and the
 * launcher itself, which have not. */
bool launcher_is_rank(void);

/* Ends the program for a cause that other ranks meet too, with one line for all of them. */
_Noreturn void launcher_abort(const char *format, ...) __attribute__((format(printf, 1, 2)));
