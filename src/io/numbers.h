/* Decimal numbers as C, Fortran, Python, R, MATLAB and spreadsheets write them. */
#pragma once

#include "base/text.h"
#include "weft.h"

#define DIGITS "0123456789"

static inline bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

typedef struct {
    const char *next, *end;
    char decimal;   /* the mark */
    bool overflows; /* a finite number was too large for a double */
} Scanner;

/* Takes the number that starts at `next`, and rounds it correctly. False if there is none. */
bool scan_real(Scanner *scanner, double *value);

typedef enum { CELL_REAL, CELL_COMPLEX, CELL_TOO_LARGE, CELL_NO_NUMBER } CellValue;

/* A complex number is 1+2i, (1+2j) or, between blanks or commas, (1,2). */
CellValue cell_read(Cell cell, char separator, char decimal, weft_scalar *value);

/* Empty, or R's NA. */
static inline bool cell_is_missing(Cell cell) {
    return cell.length == 0 || (cell.length == 2 && strncmp(cell.text, "NA", 2) == 0);
}
