#include "io/numbers.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { LONGEST_NUMBER = 1100 }; /* every digit of the smallest double fits */

/* A number without its sign is digits * 10^exponent, if it has at most 19 digits. */
typedef struct {
    uint64_t digits;
    int64_t count, exponent; /* leading zeros do not count */
} Decimal;

static inline const char *add_digits(const char *next, const char *end, Decimal *number) {
    while (number->count == 0 && next < end && *next == '0') {
        next++;
    }
    const char *first = next;
    for (; next < end && is_digit(*next); next++) {
        number->digits = 10 * number->digits + (uint64_t)(*next - '0');
    }
    number->count += next - first;
    return next;
}

/* Spreadsheets may write Unicode's minus. */
static const char *skip_sign(const char *next, const char *end, bool *is_negative) {
    const bool is_unicode = end - next >= 3 && *next == '\xe2' && !strncmp(next, "\xe2\x88\x92", 3);
    *is_negative = is_unicode || (next < end && *next == '-');
    return next + (is_unicode ? 3 : next < end && (*next == '-' || *next == '+'));
}

/* Fortran may write an exponent with D or Q and, after a point, one of three digits with no letter.
 * It may also put a negative number right after another. */
static const char *add_exponent(const Scanner *scanner, const char *start, bool follows_point,
                                Decimal *number) {
    const char *end = scanner->end;
    const char letter = (char)(start < end ? *start | 0x20 : 0);
    const bool has_letter = letter == 'e' || letter == 'd' || letter == 'q';
    const char *sign = start + has_letter;
    if (!has_letter && !(follows_point && (letter == '+' || letter == '-'))) {
        return start;
    }
    const char *first = sign + (sign < end && (*sign == '+' || *sign == '-'));
    Decimal power = {0};
    const char *next = add_digits(first, end, &power);
    const bool goes_on = next < end && (*next == scanner->decimal || isalpha((unsigned char)*next));
    if (has_letter ? next == first : next - first != 3 || goes_on) {
        return start;
    }
    number->exponent +=
        (*sign == '-' ? -1 : 1) * (power.count > 9 ? INT32_MAX : (int64_t)power.digits);
    return next;
}

/* In long double, most numbers come out so nearly right that only those next to a tie between two
 * doubles need strtod, which is several times slower. */
static bool round_quickly(Decimal number, double *value) {
    static const long double powers[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                         1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                         1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                         1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    if (number.count < 19 && number.exponent == 0) { /* 17% for a table of integers */
        *value = (double)(int64_t)number.digits;
        return true;
    }
    if (number.count > 19 || number.exponent < -27 || number.exponent > 27) {
        return false;
    }
    const long double near = number.exponent < 0 ? number.digits / powers[-number.exponent]
                                                 : number.digits * powers[number.exponent];
    *value = (double)near;
    return (double)(near * (1 - 4 * LDBL_EPSILON)) == (double)(near * (1 + 4 * LDBL_EPSILON));
}

/* strtod wants a point, and an e before the exponent. */
static double round_slowly(const char *start, const char *exponent, const char *end) {
    char plain[LONGEST_NUMBER + 2];
    char *next = plain;
    for (const char *letter = start; letter < end; letter++) {
        if (letter == exponent) {
            *next++ = 'e';
            letter += *letter != '+' && *letter != '-';
        }
        *next++ = (char)(*letter == ',' ? '.' : *letter);
    }
    *next = '\0';
    return strtod(plain, NULL);
}

bool scan_real(Scanner *scanner, double *value) {
    const char *end = scanner->end;
    bool is_negative = false;
    const char *start = skip_sign(scanner->next, end, &is_negative);
    Decimal number = {0};
    const char *point = add_digits(start, end, &number);
    const bool has_point = point < end && *point == scanner->decimal;
    const char *next = has_point ? add_digits(point + 1, end, &number) : point;
    if (next - start > has_point) {
        const char *exponent = next;
        number.exponent = point + has_point - next;
        next = add_exponent(scanner, exponent, has_point, &number);
        if (next - start > LONGEST_NUMBER) {
            return false;
        }
        if (!round_quickly(number, value)) {
            *value = round_slowly(start, exponent, next);
            scanner->overflows |= isinf(*value) != 0;
        }
    } else {
        char *after = NULL;
        *value = start < end && strchr("inIN", *start) ? strtod(start, &after) : 0;
        if (!after || after == start || after > end) {
            return false;
        }
        next = after;
    }
    *value = is_negative ? -*value : *value;
    scanner->next = next;
    return true;
}

/* Takes one of the letters, and the spaces around it. */
static bool take(Scanner *scanner, const char *letters) {
    const char *next = scanner->next + strspn(scanner->next, " ");
    if (next >= scanner->end || !strchr(letters, *next)) {
        return false;
    }
    for (scanner->next = next + 1; scanner->next < scanner->end && *scanner->next == ' ';) {
        scanner->next++;
    }
    return true;
}

/* What follows a complex number's first part: j, +2j, NumPy's +-2j, or Fortran's ",2". */
static bool scan_imaginary(Scanner *scanner, bool may_be_pair, weft_scalar *value) {
    if (take(scanner, "ij")) {
        *value = (weft_scalar){0, value->real};
        return true;
    }
    if (may_be_pair && take(scanner, ",")) {
        return scan_real(scanner, &value->imaginary);
    }
    scanner->next += strncmp(scanner->next, "+-", 2) == 0;
    return skip_sign(scanner->next, scanner->end, &(bool){0}) > scanner->next &&
           scan_real(scanner, &value->imaginary) && take(scanner, "ij");
}

CellValue cell_read(Cell cell, char separator, char decimal, weft_scalar *value) {
    Scanner scanner = {cell.text, cell.text + cell.length, .decimal = decimal};
    while (cell.is_quoted && scanner.next < scanner.end && *scanner.next == ' ') {
        scanner.next++;
    }
    while (cell.is_quoted && scanner.next < scanner.end && scanner.end[-1] == ' ') {
        scanner.end--;
    }
    const bool has_brackets = *scanner.next == '(' && take(&scanner, "(");
    value->imaginary = 0;
    if (!scan_real(&scanner, &value->real)) {
        return CELL_NO_NUMBER;
    }
    const bool is_complex = has_brackets || scanner.next < scanner.end;
    if (is_complex) {
        /* In a spreadsheet, (1,234) is a negative amount. */
        const bool may_be_pair = has_brackets && !cell.is_quoted && strchr(" ,", separator);
        if (!scan_imaginary(&scanner, may_be_pair, value) ||
            (has_brackets && !take(&scanner, ")")) || scanner.next != scanner.end) {
            return CELL_NO_NUMBER;
        }
    }
    return scanner.overflows ? CELL_TOO_LARGE : is_complex ? CELL_COMPLEX : CELL_REAL;
}
