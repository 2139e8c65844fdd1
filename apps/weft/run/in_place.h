/* Operations that overwrite C. As in a program that has its matrix there already, only the work
 * itself is timed: loading C comes before it, and filling in C's other triangle after. */
#pragma once

#include "run/local_part.h"

/* The input that C starts as, or -1 if the job does not work in place. */
int in_place_source(const Job *job);

weft_solver in_place_solver(const Job *job);

/* What C is to a solver, and what it is afterwards. Its triangle is A's. */
weft_structure in_place_structure_before(const Job *job);
weft_structure in_place_structure_after(const Job *job);

/* These are collective, take the views of the operands, and do nothing for a job without the need.
 */
Outcome in_place_load(weft_context *context, const Job *job, weft_matrix *const matrices[OPERANDS]);
Outcome in_place_finish(weft_context *context, const Job *job, const weft_matrix *c);
