/* The file of --report, on the first rank: JSON Lines, or CSV with a second file for the ranks. */
#pragma once

#include "report/sheet.h"

typedef struct {
    Sheet cases, ranks;
    int64_t last_number; /* CSV numbers its records, which ties the two files together */
} Report;

/* Creates it if need be, and changes nothing in it. Close it whatever the outcome. */
Outcome report_open(Report *report, const char *path, bool alone);
void report_close(Report *report);

Outcome report_visit(const Report *report, RecordVisitor *visit, void *user);

/* Before anything is added. Drops what a killed run has left, and the records that `stays` refuses,
 * if that is not NULL. */
Outcome report_tidy(Report *report, RowFilter *stays, void *user);

/* The record is written whole or not at all. */
Outcome report_add(Report *report, const cJSON *record);

/* Returns once the records are on the disk. */
Outcome report_sync(const Report *report);
