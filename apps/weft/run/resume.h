/* Carrying on where an earlier run stopped. */
#pragma once

#include "report/report.h"
#include "run/standing.h"

/* Opens the report, marks a case as done for each ok record, and drops the cases' other records. */
Outcome resume_report(Report *report, const char *path, Standing *standings, int count);

/* Removes what a run left that was killed while it saved this case's matrices. */
void resume_remove_drafts(const Job *job);
