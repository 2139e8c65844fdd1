/* From JSON members to the fields of a job. */
#pragma once

#include "job/job.h"

/* Where keys come from: a job file, or --set. */
typedef struct {
    cJSON *kept;        /* an array that takes the values made on the way */
    const char *folder; /* that paths start from */
} Source;

const cJSON *source_keep(const Source *source, cJSON *value);

/* The name of the group of dotted keys that `name` opens with this value, or NULL. */
const char *group_named(const char *name, const cJSON *value);

/* True for "sweep", "sweep_together", and dotted names that start with them. */
bool describes_sweep(const char *name);

/* Reads all members but those that describe a sweep. */
Outcome job_read(Job *job, const Source *source, const cJSON *object);

/* Replaces a key, or some keys of a group, and drops those that they exclude. */
Outcome job_override(Job *job, const Source *source, const char *name, const cJSON *value);
