/* What the cases of one run share. */
#pragma once

#include "job/list.h"
#include "output/print.h"
#include "output/trace.h"
#include "run/resume.h"
#include "run/watch.h"

typedef struct {
    const Options *options;
    JobList list;
    Standing *standings;
    Chain chain; /* on the first rank */
    Contenders contenders;
    Report reports[MOST_REPORTS];
    Trace trace;
    Progress progress;
    Watch *watch;
    weft_context *world;
    MPI_Comm node;
} Runner;

/* Collective. Normalises the jobs and gives the cases their identities. Refuses a run that would
 * write two things to one file. */
Outcome identify_cases(Runner *runner);

/* Collective. Resolves the jobs, against the files that earlier cases will save. */
Outcome resolve_cases(Runner *runner);

/* Collective, before a case runs. Resolves it again if its files have changed, and fails it if it
 * depends on a case that has failed. */
Outcome start_case(Runner *runner, int index, const char *place);

/* Collective. Runs a case on its ranks, and brings their figures to the first. The result's job is
 * set on entry, and its outcome on return. */
void execute(const Runner *runner, int index, Result *result, const char *place);

/* Warnings about a launch that would spoil the figures. */
/* Collective on the whole run. The jobs are resolved. */
void advise(const JobList *list, const weft_context *world, MPI_Comm node);
