/* Jobs for tests that drive the command's parts. */
#pragma once

#include "job/keys.h"
#include "job/resolve.h"
#include "support/expect.h"

#include <stdlib.h>

#define EXPECT_FINE(call) EXPECT_SUCCESS(call, failure_message)

/* Collective. Fills in the defaults, and makes the job the context of later failures. */
static inline void resolve_job(Job *job, weft_context *world) {
    job->name = "test";
    EXPECT_FINE(job_normalise(job, job->name, false));
    EXPECT_FINE(job_resolve_shapes(job, world));
    EXPECT_FINE(job_resolve_layouts(job, job->name, world));
    job->memory_limit = job->memory_limit == UNSET ? 64 << 20 : job->memory_limit;
    cJSON *json = job_to_json(job);
    char *text = cJSON_PrintUnformatted(json);
    expect_context("%s", text);
    cJSON_free(text);
    cJSON_Delete(json);
}
