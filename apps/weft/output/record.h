/* A case's record in a report. Scripts rely on its fields: add to them, and change none. */
#pragma once

#include "report/subject.h"
#include "run/result.h"

enum { RECORD_SCHEMA = 1 };

/* On the first rank. */
cJSON *record_make(const Result *result, const Contenders *contenders);

Subject subject_of_job(const Job *job);
