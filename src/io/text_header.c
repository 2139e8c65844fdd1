#include "io/text.h"

#include "base/status.h"
#include "io/lines.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { ALL_DIGITS = 17 };

/* The word's place in a list that ends with NULL, or -1. */
static int find_word(const char *word, const char *const *words) {
    for (int i = 0; words[i]; i++) {
        if (strcasecmp(word, words[i]) == 0) {
            return i;
        }
    }
    return -1;
}

static weft_status read_banner(Lines *lines, TextFile *text) {
    char words[5][32] = {"", "", "", "", "general"};
    const char *banner = lines->next + strspn(lines->next, "% \t");
    sscanf(banner, "%31s %31s %31s %31s %31s", words[0], words[1], words[2], words[3], words[4]);
    if (strcasecmp(words[0], "MatrixMarket") != 0 || strcasecmp(words[1], "matrix") != 0) {
        return LINE_FAILURE(
            lines,
            "a Matrix Market file is plain text that starts with \"%%%%MatrixMarket matrix\"");
    }
    const int layout = find_word(words[2], (const char *[]){"array", "coordinate", NULL});
    const int field = find_word(words[3], (const char *[]){"pattern", "real", "complex", "integer",
                                                           "unsigned-integer", "double", NULL});
    const int symmetry = find_word(
        words[4], (const char *[]){"general", "symmetric", "skew-symmetric", "hermitian", NULL});
    if (layout < 0 || field < 0 || symmetry < 0) {
        return LINE_FAILURE(lines, "\"%s\" is not %s",
                            words[layout < 0  ? 2
                                  : field < 0 ? 3
                                              : 4],
                            layout < 0  ? "coordinate or array"
                            : field < 0 ? "real, integer, complex or pattern"
                                        : "general, symmetric, skew-symmetric or hermitian");
    }
    if (layout == 0 && field == 0) {
        return LINE_FAILURE(lines, "a pattern needs coordinates, not an array");
    }
    text->has_indices = layout == 1;
    text->numbers = field <= 2 ? field : 1;
    text->symmetry = (Symmetry)symmetry;
    return WEFT_OK;
}

static weft_status read_sizes(Lines *lines, TextFile *text) {
    TRY(lines_read_content(lines));
    if (!lines->next) {
        return LINE_FAILURE(lines, "the file ends before the line with the sizes");
    }
    TRY(lines_take_whole(lines, "the number of rows", 0, WEFT_MAX_EXTENT, &text->rows));
    TRY(lines_take_whole(lines, "the number of columns", 0, WEFT_MAX_EXTENT, &text->columns));
    const int64_t side = text->rows - (text->symmetry == SKEW_SYMMETRIC);
    text->entries = text->symmetry == GENERAL ? saturating_product(text->rows, text->columns)
                                              : saturating_product(side, side + 1) / 2;
    if (text->has_indices) {
        TRY(lines_take_whole(lines, "the number of entries", 0, (int64_t)1 << 53, &text->entries));
    }
    if (!lines_at_line_end(lines)) {
        return LINE_FAILURE(lines, "it must give the rows, the columns%s and nothing else",
                            text->has_indices ? ", the entries" : "");
    }
    if (text->symmetry != GENERAL && text->rows != text->columns) {
        return LINE_FAILURE(lines,
                            "a matrix with a symmetry must be square, not %" PRId64 " x %" PRId64,
                            text->rows, text->columns);
    }
    text->size_line = lines->number;
    text->body = gztell(lines->file);
    return WEFT_OK;
}

/* p?lawrite does not name its type, but the first value shows it. Fortran's 0.dddE+dd has a fixed
 * number of digits, which is only 8 for all types but float64. */
static weft_status look_at_first_value(Lines *lines, TextFile *text) {
    TRY(lines_read_content(lines));
    text->numbers = 1;
    if (lines->next) {
        const char *number = lines->next + (*lines->next == '-');
        const size_t digits = strncmp(number, "0.", 2) == 0 ? strspn(number + 2, "0123456789") : 0;
        text->digits = digits == 8 && number[2 + digits] == 'E' ? 8 : ALL_DIGITS;
        double value = 0;
        TRY(lines_take_real(lines, "a value", &value));
        text->numbers += !lines_at_line_end(lines);
    }
    return WEFT_OK;
}

static weft_status read_header(Lines *lines, FormatKind kind, TextFile *text) {
    *text = (TextFile){.digits = ALL_DIGITS,
                       .file_bytes = lines->file_bytes,
                       .is_compressed = !gzdirect(lines->file)};
    if (lines->file_bytes == 0) {
        return FAIL(WEFT_ERROR_READ, "%s: the file is empty", lines->path);
    }
    if (kind == FORMAT_LAWRITE) {
        TRY(read_sizes(lines, text));
        return look_at_first_value(lines, text);
    }
    do {
        TRY(lines_read(lines));
    } while (lines->next && *lines->next == '\0');
    TRY(lines->next ? read_banner(lines, text) : LINE_FAILURE(lines, "the file holds no text"));
    return read_sizes(lines, text);
}

weft_status text_tell_kind(const char *path, FormatKind *kind) {
    if (*kind != FORMAT_LAWRITE) {
        return WEFT_OK;
    }
    Lines lines;
    weft_status status = lines_open(&lines, path);
    status = status == WEFT_OK ? lines_read_content(&lines) : status;
    bool has_sizes = status == WEFT_OK && lines.next;
    for (int size = 0; has_sizes && size < 2; size++) {
        lines.next += strspn(lines.next, " \t");
        lines.next += *lines.next == '+';
        const size_t digits = strspn(lines.next, "0123456789");
        lines.next += digits;
        has_sizes = digits > 0;
    }
    *kind = has_sizes && lines_at_line_end(&lines) ? FORMAT_LAWRITE : FORMAT_TABLE;
    lines_close(&lines);
    /* What is wrong with the file itself is for its reader to say. */
    return status == WEFT_ERROR_MEMORY ? status : WEFT_OK;
}

weft_status text_read_header(const char *path, FormatKind kind, TextFile *text) {
    Lines lines;
    weft_status status = lines_open(&lines, path);
    if (status == WEFT_OK) {
        status = read_header(&lines, kind, text);
    }
    lines_close(&lines);
    return status;
}
