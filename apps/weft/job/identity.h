#pragma once

#include "job/job.h"
#include "options.h"

enum { CASE_ID_BYTES = 17 };

/* A hash of all that decides what a case measures: the normalised job without its name and notes,
 * the run's ranks, the contenders, and the size and age of each input file. */
void job_identify(const Job *job, const Words *contenders, char id[CASE_ID_BYTES]);
