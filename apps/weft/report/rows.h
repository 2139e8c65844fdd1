/* Reading a report of either format, a row at a time. */
#pragma once

#include "outcome.h"
#include "report/fields.h"

typedef struct {
    char *text;
    size_t length;
    cJSON *columns; /* of CSV: an array of names, empty if the file has no header yet */
    char separator;
    bool skips_ranks;
    bool is_only_read; /* so it may be as a spreadsheet has saved it again */

    const char *start, *end; /* of the present row with its line feed; at first, of the header */
    cJSON *fields;           /* of the present row; NULL if it is not a record */
} Rows;

bool names_csv(const char *path);

/* Where the ranks of a CSV report are. The caller frees the name. */
char *ranks_path(const char *path);

/* Refuses a file that is not a report. Close it whatever the outcome. */
Outcome rows_open(Rows *rows, const char *path, bool is_only_read);
void rows_close(Rows *rows);

/* False at the end. Whatever follows `end` then is a torn row. */
bool rows_next(Rows *rows);

typedef void RecordVisitor(const cJSON *fields, void *user);

/* Shows each record to `visit`, and warns of lines that are none. Fails if there is no record. */
Outcome records_read(const char *path, bool skips_ranks, RecordVisitor *visit, void *user);

static inline bool rows_are_torn(const Rows *rows) {
    return rows->end < rows->text + rows->length;
}
