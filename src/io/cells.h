/* The cells of one row of a table, and the numbers in them. */
#pragma once

#include "weft.h"

#include <stdbool.h>

typedef struct {
    char separator; /* a space stands for any run of spaces and tabs */
    char decimal;
} Dialect;

/* Without its quotes and the spaces around it. */
typedef struct {
    const char *text;
    int length;
    bool is_quoted;
} Cell;

/* Takes the row's next cell. False if only empty ones, or a comment, are left. */
bool cell_next(const char **row, char separator, Cell *cell);

/* False for a blank line, a comment, and a spreadsheet's row of empty cells. */
bool row_has_content(const char *row);

/* The separator that a row seems to have. */
char row_separator(const char *row, bool has_decimal_commas);

typedef enum { CELL_REAL, CELL_COMPLEX, CELL_TOO_LARGE, CELL_OTHER } CellKind;

CellKind cell_read(Cell cell, char decimal, weft_scalar *value);

/* Written with digits alone. */
bool cell_is_whole(Cell cell, int64_t *number);

/* A number, a missing one, or something that was meant as one: no title or name. */
bool cell_is_like_a_value(Cell cell);
