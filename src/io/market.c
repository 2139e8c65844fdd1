/* Matrix Market, and p?lawrite's text, which is a Matrix Market array without the banner. */
#include "io/text.h"

#include "base/status.h"
#include "io/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#define BLANKS " \t"

static Scanner scanner_of(const Lines *lines) {
    return (Scanner){lines->content, lines->text_end, .decimal = '.'};
}

/* Skips blanks. A comment ends the line too. */
static bool is_at_end(Scanner *scanner) {
    while (is_padding(*scanner->next, ' ')) {
        scanner->next++;
    }
    return *scanner->next == '\0' || *scanner->next == '%' || *scanner->next == '#';
}

/* A comment may follow at once. But 1.#INF and 1.#QNAN are how Microsoft's C printed what is not
 * finite, and 50% is not 50. */
static bool ends_number(const char *end) {
    if (*end == '#') {
        return end[-1] != '.' || strchr(BLANKS, end[1]);
    }
    if (*end == '%') {
        return end[1 + strspn(end + 1, BLANKS)] != '\0';
    }
    return *end == '\0' || *end == '-' || is_padding(*end, ' ');
}

/* These take the line's next number, or fail and say `what` it should be. */
static weft_status take_real(const Lines *lines, Scanner *scanner, const char *what, weft_type type,
                             double *value) {
    if (is_at_end(scanner)) {
        return LINE_FAILURE(lines, "%s is missing", what);
    }
    const char *word = scanner->next;
    const bool is_number = scan_real(scanner, value) && ends_number(scanner->next);
    if (is_number && !scanner->overflows && value_fits(type, weft_real(*value))) {
        return WEFT_OK;
    }
    const int length = (int)smaller((int64_t)strcspn(word, BLANKS), 40);
    return is_number
               ? LINE_FAILURE(lines, "%s, \"%.*s\", is %s", what, length, word,
                              value_out_of_range(scanner->overflows))
               : LINE_FAILURE(lines, "\"%.*s\" is not a number, as %s must be", length, word, what);
}

static weft_status take_whole(const Lines *lines, Scanner *scanner, const char *what, int64_t least,
                              int64_t most, int64_t *value) {
    double number = 0;
    TRY(take_real(lines, scanner, what, WEFT_FLOAT64, &number));
    if (!(number >= (double)least && number <= (double)most) || number != floor(number)) {
        return LINE_FAILURE(lines,
                            "%s is %.15g, but must be a whole number from %" PRId64 " to %" PRId64,
                            what, number, least, most);
    }
    *value = (int64_t)number;
    return WEFT_OK;
}

weft_status market_parse_entry(const Lines *lines, const TextFile *text, weft_type type,
                               int64_t place[2], weft_scalar *value) {
    Scanner scanner = scanner_of(lines);
    for (int d = ROWS; d <= COLUMNS && text->has_indices; d++) {
        TRY(take_whole(lines, &scanner, d == ROWS ? "the row index" : "the column index", 1,
                       d == ROWS ? text->rows : text->columns, &place[d]));
        place[d]--;
    }
    *value = weft_real(1);
    TRY(text->is_pattern ? WEFT_OK : take_real(lines, &scanner, "the value", type, &value->real));
    TRY(text->is_complex ? take_real(lines, &scanner, "the imaginary part", type, &value->imaginary)
                         : WEFT_OK);
    if (!is_at_end(&scanner)) {
        return LINE_FAILURE(lines, "it holds more than the %d number(s) of one entry",
                            2 * text->has_indices + !text->is_pattern + text->is_complex);
    }
    if (text->symmetry == SKEW_SYMMETRIC && place[ROWS] == place[COLUMNS] &&
        !scalar_is(*value, 0)) {
        return LINE_FAILURE(lines, "a skew-symmetric matrix has only zeros on its diagonal");
    }
    return WEFT_OK;
}

/* A table's writer gives all rows one format, so under whole numbers it is %g, or the 15 digits of
 * R and MATLAB. Those pad no exponent's mantissa with zeros. p?lawrite and Weft write exponents
 * after 8 digits or more, and Weft once wrote 9 or 17 digits. Nor will a long table of fractions
 * start with whole factors of its length. */
bool market_shows_lawrite(const Lines *lines, const TextFile *text) {
    enum { LONG_TABLE = 100 };
    bool shows = false;
    Cells cells = {lines->content, lines->text_end, ' '};
    for (Cell cell; cells_next(&cells, &cell) && !strchr("#%", *cell.text);) {
        const char *start = cell.text + (*cell.text == '-');
        const char *end = start + strspn(start, DIGITS ".");
        const char *point = memchr(start, '.', (size_t)(end - start));
        const char *first = start + strspn(start, "0.");
        const int64_t digits = end - first - (point && point > first);
        const bool has_exponent = end > start && end < cell.text + cell.length;
        shows |= *cell.text == '+' || (has_exponent && (end - start > 8 || end[-1] == '0')) ||
                 (point && (digits == 9 || digits >= 17 || text->records > LONG_TABLE));
    }
    return shows;
}

/* ---- The header ---- */

/* Fails unless the word is in the list, which ends with NULL. */
static weft_status find_word(const Lines *lines, const char *word, const char *const *words,
                             const char *choices, int *index) {
    for (*index = 0; words[*index]; ++*index) {
        if (strcasecmp(word, words[*index]) == 0) {
            return WEFT_OK;
        }
    }
    return LINE_FAILURE(lines, "\"%s\" is not %s", word, choices);
}

/* Leaves the format as it is if there is no banner, and none is needed. */
static weft_status read_banner(const Lines *lines, TextFile *text) {
    static const char *const layouts[] = {"array", "coordinate", NULL};
    static const char *const fields[] = {"pattern",          "complex", "real", "integer",
                                         "unsigned-integer", "double",  NULL};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                             NULL};
    char words[5][32] = {"", "", "", "", "general"};
    sscanf(lines->text + strspn(lines->text, "%" BLANKS), "%31s %31s %31s %31s %31s", words[0],
           words[1], words[2], words[3], words[4]);
    if (strcasecmp(words[0], "MatrixMarket") != 0 || strcasecmp(words[1], "matrix") != 0) {
        return text->format.kind != FORMAT_MARKET
                   ? WEFT_OK
                   : LINE_FAILURE(lines, "a Matrix Market file is plain text that starts with "
                                         "\"%%%%MatrixMarket matrix\"");
    }
    int layout = 0;
    int field = 0;
    int symmetry = 0;
    text->format.kind = FORMAT_MARKET;
    TRY(find_word(lines, words[2], layouts, "coordinate or array", &layout));
    TRY(find_word(lines, words[3], fields, "real, integer, complex or pattern", &field));
    TRY(find_word(lines, words[4], symmetries, "general, symmetric, skew-symmetric or hermitian",
                  &symmetry));
    text->has_indices = layout == 1;
    text->is_pattern = field == 0;
    text->is_complex = field == 1;
    text->symmetry = (Symmetry)symmetry;
    return text->is_pattern && !text->has_indices
               ? LINE_FAILURE(lines, "a pattern needs coordinates, not an array")
               : WEFT_OK;
}

static weft_status read_sizes(const Lines *lines, TextFile *text) {
    if (!lines->text) {
        return LINE_FAILURE(lines, "the file ends before the line with the sizes");
    }
    Scanner scanner = scanner_of(lines);
    TRY(take_whole(lines, &scanner, "the number of rows", 0, WEFT_MAX_EXTENT, &text->rows));
    TRY(take_whole(lines, &scanner, "the number of columns", 0, WEFT_MAX_EXTENT, &text->columns));
    const int64_t side = text->rows - (text->symmetry == SKEW_SYMMETRIC);
    text->records = text->symmetry == GENERAL ? saturating_product(text->rows, text->columns)
                                              : saturating_product(side, side + 1) / 2;
    if (text->has_indices) {
        TRY(take_whole(lines, &scanner, "the number of entries", 0, (int64_t)1 << 53,
                       &text->records));
    }
    if (!is_at_end(&scanner)) {
        return LINE_FAILURE(lines, "it must give the rows, the columns%s and nothing else",
                            text->has_indices ? ", the entries" : "");
    }
    if (text->symmetry != GENERAL && text->rows != text->columns) {
        return LINE_FAILURE(lines,
                            "a matrix with a symmetry must be square, not %" PRId64 " x %" PRId64,
                            text->rows, text->columns);
    }
    text->lines_above = lines->number;
    text->body = lines->after;
    text->end = lines->file_bytes;
    return WEFT_OK;
}

/* How many numbers, up to 3, start the present line, and whether that is all and they are whole. */
static int count_numbers(const Lines *lines, bool *are_whole) {
    Scanner scanner = scanner_of(lines);
    int count = 0;
    while (count < 3 && !is_at_end(&scanner) && scan_real(&scanner, &(double){0})) {
        count++;
    }
    *are_whole = is_at_end(&scanner) &&
                 lines->content + strspn(lines->content, DIGITS "+" BLANKS) == scanner.next;
    return count;
}

/* p?lawrite does not name its type, but the first value shows it. Fortran's 0.dddE+dd has a fixed
 * number of digits, which is only 8 for all types but float64. */
static weft_status read_lawrite_header(Lines *lines, TextFile *text) {
    const bool is_stated = text->flags & WEFT_FILE_LAWRITE;
    bool are_whole = false;
    if (!is_stated && !(lines->text && count_numbers(lines, &are_whole) == 2 && are_whole)) {
        text->format.kind = FORMAT_TABLE;
        return WEFT_OK;
    }
    TRY(read_sizes(lines, text));
    TRY(lines_read_content(lines));
    if (lines->text) {
        const char *number = lines->content + (*lines->content == '-');
        const size_t digits = strncmp(number, "0.", 2) == 0 ? strspn(number + 2, DIGITS) : 0;
        const int count = count_numbers(lines, &are_whole);
        text->digits = digits == 8 && number[2 + digits] == 'E' ? 8 : text->digits;
        text->is_complex = count == 2;
        text->format.kind = count > 2 && !is_stated ? FORMAT_TABLE : FORMAT_LAWRITE;
    }
    return WEFT_OK;
}

weft_status market_read_header(Lines *lines, TextFile *text) {
    do {
        TRY(lines_read(lines));
    } while (lines->text && *lines->content == '\0');
    TRY(lines->text ? read_banner(lines, text)
                    : FAIL(WEFT_ERROR_READ, "%s: the file is empty", lines->path));
    if (text->format.kind == FORMAT_TABLE) {
        return WEFT_OK;
    }
    if (text->format.kind == FORMAT_MARKET || strchr("#%", *lines->content)) {
        TRY(lines_read_content(lines));
    }
    return text->format.kind == FORMAT_MARKET ? read_sizes(lines, text)
                                              : read_lawrite_header(lines, text);
}
