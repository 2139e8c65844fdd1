#include "io/cells.h"

#include "io/lines.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 800 }; /* %f of a complex number near the largest fits */

static inline bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static inline bool is_padding(char letter, char separator) {
    return letter == ' ' || letter == '\r' || (letter == '\t' && separator != '\t');
}

static inline bool ends_cell(char letter, char separator) {
    return letter == '\0' || letter == separator || (separator == ' ' && is_padding(letter, ' '));
}

/* "#N/A" is a spreadsheet's error. */
static inline bool starts_comment(const char *text) {
    return *text == '#' && strchr(" \t\r", text[1]);
}

static const char *closing_quote(const char *text) {
    const char *quote = strchrnul(text, '"');
    while (quote[0] && quote[1] == '"') {
        quote = strchrnul(quote + 2, '"');
    }
    return quote;
}

bool cell_next(const char **row, char separator, Cell *cell) {
    const char *start = *row;
    while (is_padding(*start, separator)) {
        start++;
    }
    const char filler[] = {separator, ' ', '\t', '\r', '"', '\0'};
    if (!is_digit(*start) && *start != '-' &&
        (!start[strspn(start, filler)] || starts_comment(start))) {
        return false;
    }
    const char *end = *start == '"' ? closing_quote(start + 1) : start;
    while (is_digit(*end) || (!ends_cell(*end, separator) && !starts_comment(end))) {
        end++;
    }
    *row = end + (*end != '\0' && *end != '#');
    while (end > start && is_padding(end[-1], separator)) {
        end--;
    }
    const bool is_quoted = end - start >= 2 && *start == '"' && end[-1] == '"';
    for (start += is_quoted, end -= is_quoted; start < end && *start == ' '; start++) {
    }
    while (end > start && end[-1] == ' ') {
        end--;
    }
    *cell = (Cell){start, end - start < INT_MAX ? (int)(end - start) : INT_MAX, is_quoted};
    return true;
}

bool row_has_content(const char *row) {
    if (is_digit(*row) || *row == '-') {
        return true;
    }
    const char *first = row + strspn(row, " \t\r\"");
    const bool is_error = strncmp(first, "#N/A", 4) == 0 ||
                          (*first == '#' && first[1 + strspn(first + 1, "ABDEFILMNRUV/0")] == '!');
    return first[strspn(first, " \t\r\",;\x1a")] && (is_error || (*first != '#' && *first != '%'));
}

char row_separator(const char *row, bool has_decimal_commas) {
    bool is_quoted = false;
    bool has_tab = false;
    bool has_comma = false;
    bool pads_commas = false;
    bool has_spaces = false; /* between values, with nothing else */
    for (const char *next = row; *next && (is_quoted || !starts_comment(next)); next++) {
        is_quoted ^= *next == '"';
        if (!is_quoted && *next == ';') {
            return ';';
        }
        has_tab |= !is_quoted && *next == '\t';
        has_comma |= !is_quoted && *next == ',' && !has_decimal_commas;
        pads_commas |= !is_quoted && *next == ',' && next[1] == '\t';
        has_spaces |= *next == ' ' && next > row && is_digit(next[-1]) &&
                      (is_digit(next[strspn(next, " -")]));
    }
    if (has_comma && (!has_tab || pads_commas)) {
        return ',';
    }
    /* People line columns up with several tabs, where a spreadsheet would mean an empty cell. */
    return has_tab && !has_spaces && !strstr(row, "\t\t") ? '\t' : ' ';
}

static const char *add_digits(const char *next, const char *end, uint64_t *digits, int *count) {
    for (; next < end && is_digit(*next); next++) {
        *digits = 10 * *digits + (uint64_t)(*next - '0');
        *count += *count > 0 || *next != '0';
    }
    return next;
}

/* Most numbers have at most 19 digits and a small exponent. In long double they come out so nearly
 * right that only those next to a tie between two doubles need strtod, which is far slower. */
static bool read_usual_real(Cell cell, char decimal, double *value) {
    static const long double powers[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                         1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                         1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                         1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    const char *start = cell.text + (*cell.text == '-');
    const char *end = cell.text + cell.length;
    uint64_t digits = 0;
    int count = 0;
    const char *point = add_digits(start, end, &digits, &count);
    const char *next =
        point < end && *point == decimal ? add_digits(point + 1, end, &digits, &count) : point;
    int exponent = next > point ? (int)(point + 1 - next) : 0;
    if (end - next == 4 && (*next | 0x20) == 'e' && (next[1] == '+' || next[1] == '-') &&
        is_digit(next[2]) && is_digit(next[3])) {
        exponent += (next[1] == '-' ? -1 : 1) * (10 * (next[2] - '0') + next[3] - '0');
        next = end;
    }
    if (next != end || point == start || count > 19 || abs(exponent) > 27) {
        return false;
    }
    const long double near = exponent < 0 ? digits / powers[-exponent] : digits * powers[exponent];
    *value = copysign((double)near, *cell.text == '-' ? -1 : 1);
    return (double)(near * (1 - 4 * LDBL_EPSILON)) == (double)(near * (1 + 4 * LDBL_EPSILON));
}

/* Such as 1+2i, -3j or, from NumPy, 1+-2j. The unit has been cut off. */
static bool read_complex(const char *text, weft_scalar *value) {
    char *end = NULL;
    *value = (weft_scalar){0, strtod(text, &end)};
    if (end > text && (*end == '+' || *end == '-')) {
        text = end + (end[0] == '+' && end[1] == '-');
        value->real = value->imaginary;
        value->imaginary = strtod(text, &end);
    }
    return end > text && *end == '\0';
}

/* As strtod wants it: with a point, ASCII's minus, and no brackets around a complex number. */
static size_t copy_plainly(Cell cell, char decimal, char plain[LONGEST_NUMBER]) {
    const bool has_brackets = cell.length > 2 && *cell.text == '(' &&
                              cell.text[cell.length - 1] == ')' &&
                              strchr("ij", cell.text[cell.length - 2]);
    size_t length = 0;
    for (int i = has_brackets; i < cell.length - has_brackets; i++) {
        const char letter = cell.text[i];
        const bool is_minus = letter == '\xe2' && strncmp(cell.text + i, "\xe2\x88\x92", 3) == 0;
        const bool is_foreign = (letter == '.' && decimal != '.') || (letter | 0x20) == 'x';
        plain[length++] = (char)(is_minus            ? '-'
                                 : letter == decimal ? '.'
                                 : is_foreign        ? '?'
                                                     : letter);
        i += 2 * is_minus;
    }
    plain[length] = '\0';
    return length;
}

CellKind cell_read(Cell cell, char decimal, weft_scalar *value) {
    value->imaginary = 0;
    if (read_usual_real(cell, decimal, &value->real)) {
        return CELL_REAL;
    }
    char plain[LONGEST_NUMBER];
    const size_t length = cell.length < LONGEST_NUMBER ? copy_plainly(cell, decimal, plain) : 0;
    if (length == 0) {
        return CELL_OTHER;
    }
    const bool is_complex = plain[length - 1] == 'i' || plain[length - 1] == 'j';
    plain[length - is_complex] = '\0';
    char *end = plain;
    value->real = is_complex ? 0 : strtod(plain, &end);
    /* Fortran's exponents follow a point, which keeps 1-100 from being a number. */
    const bool is_read = is_complex ? read_complex(plain, value)
                                    : !*end || (strchr(plain, '.') &&
                                                scan_real(plain, &value->real) == plain + length);
    if (!is_read) {
        return CELL_OTHER;
    }
    if ((isinf(value->real) || isinf(value->imaginary)) && !strcasestr(plain, "inf")) {
        return CELL_TOO_LARGE;
    }
    return is_complex ? CELL_COMPLEX : CELL_REAL;
}

bool cell_is_whole(Cell cell, int64_t *number) {
    const int sign = *cell.text == '-' || *cell.text == '+';
    *number = strtoll(cell.text, NULL, 10);
    return cell.length > sign && cell.length < 18 &&
           (int)strspn(cell.text + sign, "0123456789") == cell.length - sign;
}

bool cell_is_like_a_value(Cell cell) {
    const bool is_missing = cell.length == 0 || *cell.text == '#' ||
                            (cell.length == 2 && strncmp(cell.text, "NA", 2) == 0);
    bool has_digit = false;
    bool is_figure = (*cell.text | 0x20) != 'e';
    for (int i = 0; i < cell.length; i++) {
        has_digit |= is_digit(cell.text[i]);
        is_figure &= is_digit(cell.text[i]) || strchr("+-.,'%$() eE", cell.text[i]);
    }
    return is_missing || (is_figure && has_digit) ||
           cell_read(cell, '.', &(weft_scalar){0}) != CELL_OTHER ||
           cell_read(cell, ',', &(weft_scalar){0}) != CELL_OTHER;
}
