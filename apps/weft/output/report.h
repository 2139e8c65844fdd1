/* The file of --report: JSON Lines, appended to and never overwritten. */
#pragma once

#include "json.h"
#include "options.h"

typedef struct {
    const char *path; /* NULL without --report */
    int file;         /* on the first rank */
} Report;

/* Collective. */
Outcome report_open(Report *report, const Options *options);

/* Collective. The first rank's record is written whole or not at all. */
Outcome report_add(const Report *report, const cJSON *record);

void report_close(const Report *report);
