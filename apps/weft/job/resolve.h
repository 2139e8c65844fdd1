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
