/* One file of a report, in either format. Nothing here calls MPI. */
#pragma once

#include "report/journal.h"
#include "report/rows.h"

typedef struct {
    Journal journal;
    bool is_alone;
    cJSON *columns; /* of CSV: an array of names */
} Sheet;

/* Whether a row that is in the file already stays there. */
typedef bool RowFilter(const cJSON *fields, void *user);

/* Close it whatever the outcome. */
Outcome sheet_open(Sheet *sheet, const char *path, bool alone);
void sheet_close(Sheet *sheet);

/* Before anything is added. Drops a torn last row and those that the filter refuses, which needs
 * the file `alone`. */
Outcome sheet_tidy(Sheet *sheet, RowFilter *stays, void *user);

/* For JSON Lines. */
Outcome sheet_add_line(Sheet *sheet, const char *line);

/* For CSV: a row for each object of the array. A new field adds a column to the whole file. */
Outcome sheet_add_rows(Sheet *sheet, const cJSON *rows);
