/* The matrix files that a case writes. */
#pragma once

#include "run/case.h"
#include "run/chain.h"

/* Collective. Puts the first rank's `case_id` in place of {case}, and finds out before a long run
 * whether the results could be saved. `kept` is an array that takes the new names. */
Outcome saves_prepare(Job *job, const char *case_id, cJSON *kept);

/* Collective on the case's ranks; the link is the first one's. A file that replaces an input is
 * only drafted, and takes its name once the record says so. A wrong result replaces nothing: it
 * gets a new name, which the message of the failure is extended by. */
Outcome saves_write(const Case *run, Link *link, bool is_wrong);

/* On the first rank. Gives the drafts their names or, unless `keeps`, removes them. */
Outcome saves_commit(Link *link, bool keeps);

/* Removes what a run has left that was killed while it saved this job's files. */
void saves_remove_drafts(const Job *job);
