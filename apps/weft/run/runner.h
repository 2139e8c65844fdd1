/* What the cases of one run share. */
#pragma once

#include "job/list.h"
#include "output/progress.h"
#include "output/trace.h"
#include "report/report.h"

typedef struct {
    const Options *options;
    JobList list;
    Standing *standings;
    Contenders contenders;
    Report report;
    Trace trace;
    Progress progress;
    weft_context *world;
    MPI_Comm node;
} Runner;

/* Collective. Runs a case on its ranks, and brings their figures to the first. The result's job is
 * set on entry, and its outcome and message on return. */
void execute(const Runner *runner, Result *result, const char *place);
