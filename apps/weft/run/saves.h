/* The matrix files that a case writes. */
#pragma once

#include "run/case.h"

/* Collective. Puts the first rank's `case_id` in place of {case}, and finds out before a long run
 * whether the results could be saved. `kept` is an array that takes the new names. */
Outcome saves_prepare(Job *job, const char *case_id, cJSON *kept);

/* Whether a file that the case saves is gone, or was left empty by a crash. */
bool saves_are_missing(const Job *job);

/* Collective on the case's ranks. */
Outcome saves_write(const Case *run);
