/* Carrying on where an earlier run stopped. */
#pragma once

#include "report/report.h"
#include "run/contenders.h"
#include "run/standing.h"

/* Opens the reports. By the first, it marks a case as done for each ok record whose files still
 * hold, and drops the records of cases that failed or whose saved files are gone. Also removes what
 * a run left that was killed while it saved a matrix. */
Outcome resume_reports(Report *reports, const Words *paths, Standing *standings, int count,
                       const Contenders *contenders);
