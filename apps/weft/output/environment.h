/* What a case's time depends on beside its job. */
#pragma once

#include "run/result.h"

const char *mpi_name(void);

/* With a measured case, also what that ran on. */
cJSON *environment_json(const Result *result);

/* Warns if a record, which a run is about to keep, was made in other conditions than its own. */
void environment_check(const char *path, const cJSON *fields, const Job *job);
