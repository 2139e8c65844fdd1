/* The rows and cells of CSV, as RFC 4180 has them. */
#pragma once

#include "json.h"

#include <stdio.h>

/* A text that a spreadsheet or pandas would take for a formula, a number, a date or a missing value
 * gets an apostrophe in front. Null leaves the cell empty. */
void csv_write_cell(FILE *stream, const cJSON *value);

/* The line feed that ends the row, or NULL if the row is torn. */
const char *csv_row_end(const char *start, const char *limit);

/* An array of the cells' texts, without such apostrophes. Between other separators than commas, a
 * number may have a decimal comma, and gets a point. */
cJSON *csv_read_cells(const char *start, const char *end, char separator);
