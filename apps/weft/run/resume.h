/* Carrying on where an earlier run stopped. All on the first rank. */
#pragma once

#include "index.h"
#include "run/history.h"

/* Which records stay in the reports. Each index has cases, under the keys of their records. */
typedef struct {
    const char *path;
    HashIndex of_job, to_run;
    HashIndex needed; /* the records that done cases and updated sources rest on */
    int kept;
} Resumption;

/* Marks the cases as done that need not run for the files to end as in one clean run. Fails, having
 * changed nothing, if no choice of cases gives that. Free it whatever the outcome. See
 * digests_agree. */
Outcome resume_plan(Resumption *resumption, const Report *report, Chain *chain,
                    const Contenders *contenders);
void resume_free(Resumption *resumption);

/* With the jobs resolved. Drops the records of the cases that will run, and removes what a run has
 * left that was killed while it saved. */
Outcome resume_tidy(Resumption *resumption, Report *reports, int count, const Chain *chain);
