/* What the readers of matrices, reports and jobs share. A zero byte ends every text here. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The length of the UTF-8 byte-order mark that starts the text, or 0. */
static inline int byte_order_mark_bytes(const char *text) {
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* A cell of CSV, without its quotes and the blanks around them. A quote inside is still doubled. */
typedef struct {
    const char *text;
    int64_t length;
    bool is_quoted;
} Cell;

/* The cells that are left of a row. */
typedef struct {
    const char *next, *end; /* `next` is NULL after the last cell */
    char separator;         /* a space stands for any run of spaces and tabs */
} Cells;

static inline bool is_padding(char letter, char separator) {
    return letter == ' ' || (letter == '\t' && separator != '\t');
}

/* The end of the quotes, or of a complex number such as (1.0, 2.0), that open at `start`. A
 * separator inside them is none. */
static inline const char *skip_enclosed(const char *start, const char *end) {
    const char *next = start;
    while (next < end && *next == '"') {
        const char *quote = memchr(next + 1, '"', (size_t)(end - next - 1));
        next = quote ? quote + 1 : end;
    }
    if (*start == '(') {
        const char *bracket = start + 1 + strspn(start + 1, "0123456789+-., DEINadefinty");
        next = bracket < end && *bracket == ')' ? bracket + 1 : start;
    }
    return next;
}

/* False after the last cell. */
static inline bool cells_next(Cells *cells, Cell *cell) {
    const char separator = cells->separator;
    const char *start = cells->next;
    while (start && start < cells->end && is_padding(*start, separator)) {
        start++;
    }
    if (!start || (start == cells->end && separator == ' ')) {
        return false;
    }
    const char *end = skip_enclosed(start, cells->end);
    while (end < cells->end && *end != separator && (*end != '\t' || separator != ' ')) {
        end++;
    }
    cells->next = end < cells->end ? end + 1 : NULL;
    while (end > start && is_padding(end[-1], separator)) {
        end--;
    }
    const int quotes = end - start >= 2 && *start == '"' && end[-1] == '"';
    *cell = (Cell){start + quotes, end - quotes - (start + quotes), quotes};
    return true;
}
