/* What a case computes, and how: of its swept keys, some make another problem, and the others are a
 * setting with which to solve the same one. All from a record's fields, of any release. */
#pragma once

#include "report/fields.h"

#include <stdbool.h>

typedef struct {
    char *problem; /* "multiply float64 90x90x90 NN block-sparse, a.occupancy=0.1" */
    char *setting; /* "block=32 grid=2x3"; outside a sweep, the name */
    uint64_t keys; /* a hash of the setting's keys; 0 if it has none */
    uint64_t work; /* the same for cases that compute the same */
} Subject;

Subject subject_of(const cJSON *fields);
void subject_free(const Subject *subject);

/* A swept value as people read it, with 2x3 for a pair. The caller frees it. */
char *swept_text(const cJSON *value);
