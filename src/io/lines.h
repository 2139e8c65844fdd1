/* Reads a text file, plain or gzipped, line by line. */
#pragma once

#include "weft.h"

#include <stdbool.h>
#include <zlib.h>

typedef struct {
    const char *text, *text_end; /* the present line, without its CR and LF; NULL after the last */
    const char *content;         /* its first character that is not blank */
    int64_t number;              /* of that line, from 1 */
    int64_t start, after;        /* its place in the file, and the next line's */

    const char *path;
    int64_t file_bytes;
    bool is_compressed;
    bool has_long_rows; /* a line of numbers may be of any length */
    int64_t allowance;  /* the bytes that a gzip stream may yield beyond a plausible ratio */

    gzFile file;
    int descriptor;
    int64_t end; /* lines that start here or later are another rank's */
    int64_t gap; /* the bytes of blank lines and comments since the last other line */
    char *buffer, *unread, *filled;
    int64_t capacity;
} Lines;

/* Close them whatever the status. */
weft_status lines_open(Lines *lines, const char *path);
void lines_close(Lines *lines);

/* Selects the lines that start from `begin` and before `end`. The line above them is `number`. */
weft_status lines_seek(Lines *lines, int64_t begin, int64_t end, int64_t number);

weft_status lines_read(Lines *lines);

/* Reads on to a line that is not blank and starts with neither # nor %. */
weft_status lines_read_content(Lines *lines);

/* Where a plain file ends, without the empty lines after its last text. */
weft_status lines_find_end(const Lines *lines, int64_t *end);

/* A read error with the file's name and a line's number. */
void line_describe(const char *path, int64_t number, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define FAIL_AT(path, number, ...) (line_describe(path, number, __VA_ARGS__), WEFT_ERROR_READ)
#define LINE_FAILURE(lines, ...) FAIL_AT((lines)->path, (lines)->number, __VA_ARGS__)
