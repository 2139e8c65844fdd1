/* The body of a table. Each line is a row, or else a comment or blank. */
#include "io/text.h"

#include "base/status.h"
#include "io/array.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Spreadsheets write errors in capitals, as #NAME?, and a value that does not fit as ####. */
bool table_is_comment(const Lines *lines) {
    const size_t marks = strspn(lines->content, "#%");
    const unsigned char *next = (const unsigned char *)lines->content + marks;
    return marks > 0 && (marks <= 2 || *lines->content == '%') &&
           (strchr(" \t-=*", *next) || islower(*next) || (isupper(*next) && islower(next[1])));
}

Cells table_cells(const Lines *lines, char separator) {
    Cells cells = {lines->text, lines->text_end, separator};
    if (memchr(cells.next, '#', (size_t)(cells.end - cells.next))) {
        bool is_quoted = false;
        for (const char *next = lines->content; next < cells.end; next++) {
            is_quoted ^= *next == '"';
            if (!is_quoted && next[1] == '#' && strchr(DIGITS " \t", *next) &&
                strchr(" \t", next[2])) {
                cells.end = next + is_digit(*next);
            }
        }
    }
    return cells;
}

/* Whether the line is what a writer gives for a row of missing values: its separators alone. */
static bool is_empty_row(const Lines *lines, const TextFile *text) {
    if (*lines->content == '\0' && !(text->separator == '\t' && strchr(lines->text, '\t'))) {
        const int64_t spaces = lines->text_end - lines->text;
        return lines->start >= text->blanks_from && spaces == text->columns + text->has_index - 1 &&
               (spaces > 0 ? text->separator == ' ' : text->format.separator != ' ');
    }
    Cells cells = {lines->text, lines->text_end, text->separator};
    for (Cell cell; cells_next(&cells, &cell);) {
        if (cell.length > 0) {
            return false;
        }
    }
    return true;
}

/* Such as "% growth,1.5,2.5" among rows with names. */
static bool may_be_named_row(const Lines *lines, const TextFile *text) {
    Cells cells = {lines->text, lines->text_end, text->separator};
    Cell cell = {.text = ""};
    int64_t count = 0;
    while (text->has_row_names && cells_next(&cells, &cell)) {
        count++;
    }
    return count == text->columns + 1 && strpbrk(cell.text, DIGITS);
}

static void omit(OmittedLines *omitted, int64_t line) {
    *omitted = (OmittedLines){omitted->count + 1, omitted->count ? omitted->first : line, line};
}

weft_status table_next_row(Lines *lines, const TextFile *text, OmittedLines omitted[OMISSIONS]) {
    for (;;) {
        TRY(lines_read(lines));
        if (!lines->text || is_digit(*lines->content) || *lines->content == '-') {
            return WEFT_OK;
        }
        if (table_is_comment(lines)) {
            if (may_be_named_row(lines, text)) {
                return LINE_FAILURE(lines, "it may be a comment or a row; delete it, or put the "
                                           "row's name in quotes");
            }
            omit(&omitted[COMMENTS], lines->number);
        } else if (!is_empty_row(lines, text)) {
            if (*lines->content) {
                return WEFT_OK;
            }
        } else if (text->flags & WEFT_FILE_EMPTY_SKIP) {
            omit(&omitted[EMPTY_ROWS], lines->number);
        } else {
            return text->flags & WEFT_FILE_EMPTY_NAN
                       ? WEFT_OK
                       : LINE_FAILURE(lines, "all its cells are empty; set \"empty\" to nan for a "
                                             "row of NaN, or to skip to leave it out");
        }
    }
}

static bool holds(const char *start, const char *end, char letter) {
    return memchr(start, letter, (size_t)(end - start));
}

void table_examine_row(const Lines *lines, const TextFile *text, int64_t *is_complex,
                       int64_t *has_comma) {
    Cells cells = table_cells(lines, text->separator);
    Cell cell;
    if (text->has_index && !(cells_next(&cells, &cell) && cells.next)) {
        return;
    }
    *has_comma |= !text->decimal && holds(cells.next, cells.end, ',');
    if (!*is_complex && (holds(cells.next, cells.end, 'j') || holds(cells.next, cells.end, 'i') ||
                         holds(cells.next, cells.end, ')'))) {
        const char decimal = (char)(text->decimal ? text->decimal : *has_comma ? ',' : '.');
        while (!*is_complex && cells_next(&cells, &cell)) {
            *is_complex =
                cell_read(cell, text->separator, decimal, &(weft_scalar){0}) == CELL_COMPLEX;
        }
    }
}

/* Near the top, the fault may be that a line was taken for the first row. */
static weft_status refuse_row(const Lines *lines, const TextFile *text, const char *cause) {
    if (lines->number > text->first_row + 1) {
        return LINE_FAILURE(lines, "%s", cause);
    }
    const int64_t top = smaller(lines->number, text->first_row);
    return LINE_FAILURE(
        lines, "%s; if line %" PRId64 " is no row of the matrix, set %s\"skip_rows\" to %" PRId64,
        cause, top, text->omitted[NAMES].count > 0 ? "" : "\"header\" to true or ", top);
}

static const char *advice_on(const TextFile *text, Cell cell, int64_t column, bool is_top) {
    const char *end = cell.text + cell.length;
    const bool has_comma = holds(cell.text, end, ',');
    if (cell_is_missing(cell)) {
        return !is_top || cell.length > 0 ? ""
               : column == 0 && !text->has_index
                   ? ", or \"index\" to true to leave the first column out"
                   : ", or to skip to leave out empty columns at the end";
    }
    if (holds(cell.text, end, '.') && (has_comma || text->decimal == ',')) {
        return "; a file has one decimal mark, and no separators of thousands";
    }
    if (is_digit(end[-1]) && (has_comma || (text->separator == ',' && is_digit(*cell.text) &&
                                            holds(cell.text, end, ' ')))) {
        return "; if the commas are decimal ones, set \"decimal\" to comma";
    }
    if (column == 0 && strchr("#%", *cell.text) && !strchr("!?", end[-1])) {
        return "; a comment starts with # and a space";
    }
    return column == 0 && is_top && !text->has_index
               ? "; if the first column names the rows, set \"index\" to true"
               : "";
}

static weft_status refuse_cell(const Lines *lines, const TextFile *text, Cell cell, int64_t column,
                               CellValue kind) {
    char cause[STATUS_MESSAGE_BYTES / 4];
    const int64_t place = column + text->has_index + 1;
    const int length = (int)smaller(cell.length, 40);
    if (kind != CELL_NO_NUMBER) {
        return LINE_FAILURE(lines, "cell %" PRId64 ", \"%.*s\", is %s", place, length, cell.text,
                            value_out_of_range(kind == CELL_TOO_LARGE));
    }
    snprintf(cause, sizeof cause, "cell %" PRId64 "%s%.*s%s is %s%s", place, length ? ", \"" : "",
             length, cell.text, length ? "\"," : "",
             !cell_is_missing(cell) ? "not a number"
                                    : "empty; set \"empty\" to nan to read it as NaN",
             advice_on(text, cell, column, lines->number <= text->first_row));
    return refuse_row(lines, text, cause);
}

/* Takes a cell that is a real number and nothing else, without splitting it off first. That reads
 * a table in a third less time. */
static bool take_plain_cell(Cells *cells, char decimal, weft_type type, weft_scalar *value) {
    Scanner scanner = {cells->next, cells->end, .decimal = decimal};
    *value = weft_real(0);
    if (!cells->next || cells->separator == decimal || !scan_real(&scanner, &value->real) ||
        scanner.overflows || (scanner.next < cells->end && *scanner.next != cells->separator) ||
        !value_fits(type, *value)) {
        return false;
    }
    cells->next = scanner.next < cells->end ? scanner.next + 1 : NULL;
    return true;
}

weft_status table_parse_row(const Lines *lines, const TextFile *text, weft_type type,
                            void *values) {
    Cells cells = table_cells(lines, text->separator);
    Cell cell = {.text = ""};
    if (text->has_index) {
        cells_next(&cells, &cell);
    }
    int64_t column = 0;
    for (weft_scalar value; column < text->columns; column++) {
        if (!take_plain_cell(&cells, text->decimal, type, &value)) {
            /* Between blanks, a row of empty cells has none to split off. */
            if (!cells_next(&cells, &cell) && *lines->content) {
                break;
            }
            const CellValue kind = cell_read(cell, text->separator, text->decimal, &value);
            if (text->flags & WEFT_FILE_EMPTY_NAN && cell_is_missing(cell)) {
                value = weft_real(NAN);
            } else if (kind > CELL_COMPLEX || !value_fits(type, value)) {
                return refuse_cell(lines, text, cell, column, kind);
            }
        }
        if (values) {
            element_store(type, values, column, value);
        }
    }
    for (int64_t extra = column + 1; cells_next(&cells, &cell); extra++) {
        column = cell.length > 0 ? extra : column;
    }
    if (column == text->columns) {
        return WEFT_OK;
    }
    char cause[STATUS_MESSAGE_BYTES / 4];
    snprintf(cause, sizeof cause, "it has %" PRId64 " values, but line %" PRId64 " has %" PRId64,
             column, text->first_row, text->columns);
    return refuse_row(lines, text, cause);
}
