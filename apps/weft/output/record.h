/* A case's record in a report. Scripts rely on its fields: add to them, and change none. */
#pragma once

#include "report/subject.h"
#include "run/result.h"

enum { RECORD_SCHEMA = 1 };

/* On the first rank. */
cJSON *record_make(const Result *result, const Contenders *contenders);

Subject subject_of_job(const Job *job);

/* What a case's time depends on beside its job. */
const char *mpi_name(void);

/* With a measured case, also what that ran on. */
cJSON *environment_json(const Result *result);

/* Warns if a record, which a run is about to keep, was made in other conditions than its own. */
void environment_check(const char *path, const cJSON *fields, const Job *job);
