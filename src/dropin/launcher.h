/* What mpirun or srun has told this process. Unlike MPI, that can be asked without the other
 * ranks, after MPI_Finalize, and when the program's MPI is not Weft's. */
#pragma once

#include <stdbool.h>

/* The rank in the whole job; 0 if there is no launcher. */
int launcher_rank(void);

/* How many of the job's ranks are on this node; 0 if the launcher does not say. */
int launcher_node_ranks(void);

/* Whether this process has ever started MPI. An exported LD_PRELOAD also reaches shells and the
 * launcher itself, which have not. */
bool launcher_is_rank(void);

/* Ends the program for a cause that other ranks meet too, with one line for all of them. */
_Noreturn void launcher_abort(const char *format, ...) __attribute__((format(printf, 1, 2)));
