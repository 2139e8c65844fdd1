/* The cases that a job file and the --set options ask for. */
#pragma once

#include "job/job.h"
#include "options.h"

enum { MOST_CASES = 100000 };

typedef struct {
    char *source; /* the file's name, for messages */
    char *default_name;
    Job *jobs;
    int count;
    cJSON *values; /* everything that the jobs point into */
} JobList;

/* Collective. Free the list whatever the outcome. */
Outcome job_list_read(const Options *options, JobList *list);
void job_list_free(JobList *list);

/* How a message names a case: "bench.json: case 3". The text lasts until the next call. */
const char *job_list_place(const JobList *list, int index);
