/* The table of job keys, under their dotted names. */
#pragma once

#include "job/values.h"

enum { MOST_KEYS = 128 };

/* Key number `index`, in the order in which jobs are written; NULL past the last. */
const Key *key_at(int index);

/* Finds a key's number, or fails with the nearest name. */
Outcome key_find(const char *typed, int *index);

static inline void *key_field(const Key *key, const Job *job) {
    return (char *)job + key->offset;
}

/* Whether a key is in a list that ends with NULL. A matrix's key counts without its "a.". */
bool key_is_among(const char *key, const char *const *words);

/* Whether it decides only how a result is computed, timed and checked, and not what that is. */
bool key_is_setting(const char *key);

/* The job's operation must be set. */
bool key_applies(const Key *key, const Job *job);

Job job_unset(void);

/* The keys that are set and apply, nested as in a job file. */
cJSON *job_to_json(const Job *job);
