/* Carrying on where an earlier run stopped. */
#pragma once

#include "report/report.h"
#include "run/contenders.h"
#include "run/standing.h"

/* Opens the report, marks a case as done for each ok record whose files still hold, and drops
 * the records of cases that failed or whose saved files are gone. Also removes what a run left that
 * was killed while it saved a matrix. */
Outcome resume_report(Report *report, const char *path, Standing *standings, int count,
                      const Contenders *contenders);
