/* Loading matrices. Parsing is slow, so what a text file held is kept while the next operand or
 * case reads it too. */
#pragma once

#include "run/stash.h"

/* Before a case runs: the one that follows it, or NULL. */
void inputs_foresee(const Job *next);

/* Collective on the case's ranks. `number` is that of input_file. */
Outcome inputs_load(const Job *job, MPI_Comm ranks, weft_context *context, int number,
                    AnyMatrix matrix);

/* Drops what is kept, unless this job reads it. */
void inputs_drop(const Job *job);
