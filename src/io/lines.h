/* Reading a text file, plain or gzipped, line by line, and the numbers in a line. */
#pragma once

#include "weft.h"

#include <stdbool.h>
#include <zlib.h>

/* Matrix Market's own limit is 1024. Only a comment may be longer than this. */
enum { LONGEST_LINE = 4096 };

typedef struct {
    gzFile file;
    const char *path;
    int64_t file_bytes;
    int64_t end;    /* lines that start here or later are another rank's */
    int64_t number; /* of the line in `text` */
    char text[LONGEST_LINE + 2];
    const char *next; /* its first character that has not been used; NULL at the end */
} Lines;

/* Close them whatever the status. */
weft_status lines_open(Lines *lines, const char *path);
void lines_close(Lines *lines);

/* Goes to the first line that starts at `begin` or later, calling the one before it `number`. */
weft_status lines_seek(Lines *lines, int64_t begin, int64_t end, int64_t number);

/* Reads the next line, whatever it holds. */
weft_status lines_read(Lines *lines);

/* Reads on to a line that is neither blank nor a comment. */
weft_status lines_read_content(Lines *lines);

bool lines_at_line_end(Lines *lines);

/* These take the line's next number, or fail and name the line and `what` it should be. */
weft_status lines_take_real(Lines *lines, const char *what, double *value);
weft_status lines_take_whole(Lines *lines, const char *what, int64_t least, int64_t most,
                             int64_t *value);

/* The end of the number at the start of a text of at most LONGEST_LINE; NULL if there is none. */
const char *scan_real(const char *text, double *value);

/* A read error with the file's name and the line's number. */
void line_describe(const char *path, int64_t number, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define LINE_FAILURE(lines, ...)                                                                   \
    (line_describe((lines)->path, (lines)->number, __VA_ARGS__), WEFT_ERROR_READ)
