/* The file of --report, on the first rank: JSON Lines, or CSV with a second file for the ranks. */
#pragma once

#include "report/sheet.h"

typedef struct {
    Sheet cases, ranks;
    int64_t last_number; /* CSV numbers its records, which ties the two files together */
} Report;

/* Shows each record that is there already to `stays`, if that is not NULL. Close it whatever the
 * outcome. */
Outcome report_open(Report *report, const char *path, RowFilter *stays, void *user);
void report_close(Report *report);

/* The record is written whole or not at all. */
Outcome report_add(Report *report, const cJSON *record);
