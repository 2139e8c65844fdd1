/* Whether a case fits in memory. Linux promises memory that it does not have and kills the process
 * that touches it, so this is worked out beforehand. */
#pragma once

#include "contenders/contenders.h"
#include "job/job.h"

/* Gives `memory_limit` its default, if it has none. */
void budget_choose_limit(Job *job, const weft_context *world);

/* What a rank holds beside its workspace, in a run without contenders. */
double budget_matrix_bytes(const Job *job, int rank);

/* Collective on the whole run. Also gives `memory_limit` its default. */
Outcome budget_check(Job *job, const Contenders *contenders, const weft_context *world,
                     MPI_Comm node);
