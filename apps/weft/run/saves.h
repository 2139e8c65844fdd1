/* The matrix files that a case writes. */
#pragma once

#include "run/case.h"
#include "run/chain.h"

/* Collective. Puts the first rank's `case_id` in place of {case}, and finds out before a long run
 * whether the results could be saved. `kept` is an array that takes the new names. */
Outcome saves_prepare(Job *job, const char *case_id, cJSON *kept);

/* Collective on the case's ranks; the task is the first one's. A file that replaces an input is
 * only drafted, and takes its name once the record says so. A wrong result replaces nothing: it
 * gets a new name, which the message of the failure is extended by. */
Outcome saves_write(const Case *run, Task *task, bool is_wrong);

/* On the first rank. Gives the drafts their names or, unless `keeps`, removes them. */
Outcome saves_commit(Task *task, bool keeps);

/* Removes what a run has left that was killed while it saved this job's files. */
void saves_remove_drafts(const Job *job);

/* Unfinished files that are watched are removed if the run is killed. Before the library saves to
 * `path`, sweeper_watch_save watches the file that it will write first. */
void sweeper_watch(const char *name);
void sweeper_watch_save(const char *path);
void sweeper_forget(void);
