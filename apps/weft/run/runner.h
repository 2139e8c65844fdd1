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
    Report reports[MOST_REPORTS];
    Trace trace;
    Progress progress;
    weft_context *world;
    MPI_Comm node;
} Runner;

/* Collective. Resolves a case's job and gives it its identity, or refuses it. */
Outcome check_case(Runner *runner, int index, const char *place);

/* Collective. Whether a case's files have changed since, which gives it a new identity. Its job
 * must then be resolved again. */
bool check_inputs_changed(const Runner *runner, int index);
Outcome check_case_again(Runner *runner, int index, const char *place);

/* Collective. Runs a case on its ranks, and brings their figures to the first. The result's job is
 * set on entry, and its outcome on return. */
void execute(const Runner *runner, Result *result, const char *place);
