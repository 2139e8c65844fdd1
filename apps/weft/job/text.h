/* From the bytes of a job file, as people save and type it, to JSON values. */
#pragma once

#include "json.h"
#include "outcome.h"

enum { MOST_JOB_BYTES = 16 << 20, MOST_NESTING = 32 };

/* Collective. The first rank reads the file, or standard input for "-", and all get its text, with
 * a 0 after it. Free it whatever the outcome. */
Outcome text_share(const char *path, char **text, size_t *length);

/* Takes a byte-order mark, comments and trailing commas, which it blanks in the text. */
Outcome text_parse(char *text, size_t length, cJSON **json);
