/* From what the user asked for to a job with every key set. */
#pragma once

#include "job/job.h"

/* Takes a job as it was typed, but for its operation, storage and ops. Refuses it if it would drop
 * what it was given, or make up what it saves, without saying so. */
Outcome job_check_intent(const Job *job, const char *place);

/* Checks that, gives the keys with fixed defaults their values, and drops those that do not apply.
 * Jobs that mean the same are equal afterwards. */
Outcome job_normalise(Job *job, const char *place, bool has_contenders);

/* Collective. Sets the type, the sizes and the shapes, from the files where there are some. */
Outcome job_resolve_shapes(Job *job, weft_context *world);

/* Sets the ranks, threads, grids and blocks. */
Outcome job_resolve_layouts(Job *job, const char *place, const weft_context *world);

/* ---- Structures ---- */

/* The keys that say what is symmetric, triangular or stored twice, and the sizes that they tie. */

/* Defaults stay unset, so that they do not enter a case's id. The ops must be normalised. */
Outcome structure_normalise(Job *job);

/* Sizes that must be equal get each other's values, and block sizes. */
void structure_share_sizes(Job *job);

/* For when all sizes and the type are known. */
Outcome structure_check(const Job *job);

/* ---- Ranks ---- */

/* How many ranks the cases may use: the run's, or those that are planned for. */

int run_ranks(void);

/* How the user asks for more: "mpirun -np" or "--ranks". */
const char *run_ranks_option(void);

void run_ranks_pretend(int ranks);
