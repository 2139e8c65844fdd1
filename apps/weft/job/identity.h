/* Hashes by which a report knows a case. They take a normalised job that is not yet resolved. */
#pragma once

#include "job/job.h"
#include "options.h"

enum { CASE_ID_BYTES = 17 };

/* The keys that decide what a job saves, as JSON: all but its settings, such as grid and repeat. */
cJSON *job_recipe(const Job *job);

/* Of those keys, with the files' names but not their folders. */
uint64_t job_hash_recipe(const Job *job);

/* Of all keys but the name and notes, with the run's ranks and the contenders. */
uint64_t job_hash_request(const Job *job, const Words *contenders);

/* Adds the size and modification time of a file, if it is there. */
uint64_t hash_file_age(uint64_t hash, const char *path);

/* A case_id: the request, and the size and modification time of each input file. */
void job_identify(const Job *job, uint64_t request, char id[CASE_ID_BYTES]);
