/* Matrices as tables, a row to a line: what spreadsheets, NumPy, pandas, R and MATLAB save. */
#pragma once

#include "io/cells.h"
#include "sparse/exchange/delivery.h"

#include <stdio.h>

typedef struct {
    Dialect dialect;
    bool has_index;     /* a first column that is not the matrix's */
    bool finds_decimal; /* nothing has told yet whether it is a point or a comma */
    bool is_complex, empty_is_nan;
    int64_t rows, columns;
    int64_t first_line;       /* the number of the first row's */
    int64_t body, file_bytes; /* where the rows start and end */

    int64_t begin, end, rows_before, lines_before; /* of this rank's share */
} Table;

/* Finds where the rows start, and how they are written. */
weft_status table_read_header(const char *path, unsigned flags, Table *table);

/* Collective. Shares the rows out, and finds their number and type without parsing them. */
weft_status table_count(const Communicator *comm, const char *path, Table *table);

/* Collective, after that. With no matrix as its target, it only checks the rows. */
weft_status table_read(const Communicator *comm, AnyMatrix target, const char *path,
                       const Table *table);

/* ---- Lines of any length ---- */

typedef struct {
    FILE *file;
    const char *path;
    char *buffer;
    size_t capacity;
    const char *text;     /* without its line feed; NULL at the end */
    bool has_zero;        /* a byte that cuts the text short */
    int64_t number;       /* of that line */
    int64_t start, after; /* its place in the file, and the next one's */
    int64_t end;          /* lines that start here or later are not read */
} TableLines;

/* At the first line that starts at `begin` or later. Close them whatever the status. */
weft_status table_lines_open(TableLines *lines, const char *path, int64_t begin, int64_t end,
                             int64_t number);
void table_lines_close(TableLines *lines);

weft_status table_lines_skip(TableLines *lines, int64_t count);

/* Reads on to a line with content. */
weft_status table_lines_next(TableLines *lines);

#define ROW_FAILURE(lines, number, ...)                                                            \
    (line_describe((lines)->path, number, __VA_ARGS__), WEFT_ERROR_READ)
