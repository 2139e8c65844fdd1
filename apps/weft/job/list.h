/* The cases that a job file and the --set options ask for. */
#pragma once

#include "job/sweep.h"
#include "options.h"

typedef struct {
    char *source; /* the file's name, for messages */
    char *default_name;
    Job *jobs; /* as written, until they are expanded into cases */
    int count;
    Sweep *sweeps; /* one for each job as written */
    int sweep_count;
    cJSON *values; /* everything that the jobs point into */
} JobList;

/* Collective. Free the list whatever the outcome. */
Outcome job_list_read(const Options *options, JobList *list);
void job_list_free(JobList *list);

/* The steps of reading, which send nothing. `path` may be NULL or "-". */
JobList job_list_start(const char *path);
Outcome job_list_parse(JobList *list, char *text, size_t length, const char *folder);
Outcome job_list_expand(JobList *list);

/* An array of jobs counts as a sweep too. */
static inline bool job_list_is_sweep(const JobList *list) {
    return list->count > 1 || list->jobs[0].setting;
}

/* How a message names a case: "bench.json: case 3 (block=8)". It lasts until the next call. */
const char *job_list_place(const JobList *list, int index);
