#include "io/lines.h"

#include "base/status.h"
#include "io/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SPACE " \t\r\n"
#define DIGITS "0123456789"

/* These stand in for lines that cannot be used. They are refused only when a number is wanted from
 * them, since a rank that is still counting lines does not yet know their numbers. */
static const char too_long[] = "the line is longer than 4096 characters";
static const char not_text[] = "the line is UTF-16 or not text at all";

void line_describe(const char *path, int64_t number, const char *format, ...) {
    char cause[STATUS_MESSAGE_BYTES / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    /* What is quoted from the file may be anything, but goes to terminals and reports. */
    for (char *letter = cause; *letter; letter++) {
        *letter = (char)(*letter >= ' ' && *letter <= '~' ? *letter : '?');
    }
    status_describe("%s: line %" PRId64 ": %s", path, number, cause);
}

weft_status lines_open(Lines *lines, const char *path) {
    *lines = (Lines){.path = path, .end = INT64_MAX};
    int file = -1;
    TRY(file_open_input(path, &file, &lines->file_bytes));
    lines->file = gzdopen(file, "rb");
    if (!lines->file) {
        close(file);
        return FAIL(WEFT_ERROR_MEMORY, "%s: out of memory for a buffer", path);
    }
    gzbuffer(lines->file, 128 << 10);
    return WEFT_OK;
}

void lines_close(Lines *lines) {
    if (lines->file) {
        gzclose(lines->file);
    }
}

static weft_status check_stream(const Lines *lines) {
    int error = Z_OK;
    gzerror(lines->file, &error);
    if (error == Z_OK) {
        return WEFT_OK;
    }
    if (error == Z_MEM_ERROR) {
        return FAIL(WEFT_ERROR_MEMORY, "%s: out of memory for a buffer", lines->path);
    }
    return FAIL(WEFT_ERROR_READ, "%s: %s", lines->path,
                error == Z_BUF_ERROR ? "the file is cut off"
                : error == Z_ERRNO   ? "cannot read it"
                                     : "its compressed data is damaged");
}

static void skip_to_next_line(Lines *lines) {
    for (int letter = 0; letter != '\n' && letter != -1;) {
        letter = gzgetc(lines->file);
    }
}

weft_status lines_seek(Lines *lines, int64_t begin, int64_t end, int64_t number) {
    lines->end = end;
    lines->number = number;
    if (begin < end) {
        /* Until it has looked, zlib does not know that it can seek without reading. */
        gzdirect(lines->file);
        gzseek(lines->file, begin - 1, SEEK_SET);
        skip_to_next_line(lines);
    } else {
        lines->end = 0;
    }
    return check_stream(lines);
}

static bool is_comment(const Lines *lines) {
    return *lines->next == '%' || *lines->next == '#';
}

weft_status lines_read(Lines *lines) {
    const int64_t start = gztell(lines->file);
    lines->next = start < lines->end ? gzgets(lines->file, lines->text, sizeof lines->text) : NULL;
    TRY(check_stream(lines));
    if (!lines->next) {
        return WEFT_OK;
    }
    lines->number++;
    const char *carriage_return = start == 0 ? strchr(lines->text, '\r') : NULL;
    if (carriage_return && carriage_return[strspn(carriage_return, SPACE)] != '\0') {
        return LINE_FAILURE(lines, "lines must end in LF or CRLF, not in CR alone");
    }
    const int64_t length = gztell(lines->file) - start;
    lines->next += start == 0 && strncmp(lines->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    lines->next += strspn(lines->next, SPACE);
    if (length > LONGEST_LINE && lines->text[length - 1] != '\n') {
        skip_to_next_line(lines);
        lines->next = is_comment(lines) ? lines->next : too_long;
    } else if ((int64_t)strlen(lines->text) < length) {
        lines->next = not_text;
    }
    return WEFT_OK;
}

weft_status lines_read_content(Lines *lines) {
    do {
        TRY(lines_read(lines));
    } while (lines->next && (*lines->next == '\0' || is_comment(lines)));
    return WEFT_OK;
}

bool lines_at_line_end(Lines *lines) {
    lines->next += strspn(lines->next, SPACE);
    return *lines->next == '\0' || is_comment(lines);
}

/* Fortran may write the exponent with D or Q, and with no letter at all if it has three digits. It
 * may also put a negative number right after another. */
const char *scan_real(const char *text, double *value) {
    const char *digits = text + (*text == '+' || *text == '-');
    char *end = NULL;
    if (isalpha((unsigned char)*digits)) {
        *value = strtod(text, &end);
        return end > text ? end : NULL;
    }
    const char *after = digits + strspn(digits, DIGITS ".");
    const bool has_letter = *after && strchr("eEdDqQ", *after);
    const char *exponent = after + has_letter;
    const bool has_sign = *exponent == '+' || *exponent == '-';
    const size_t length = strspn(exponent + has_sign, DIGITS);
    const bool has_exponent = has_letter || (has_sign && length == 3 && exponent[4] != '.');
    const size_t exponent_length = has_exponent ? has_sign + length : 0;
    char plain[LONGEST_LINE + 4];
    char *next = mempcpy(plain, text, (size_t)(after - text));
    if (has_exponent) {
        *next++ = 'e';
        next = mempcpy(next, exponent, exponent_length);
    }
    *next = '\0';
    *value = strtod(plain, &end);
    return end > plain && end == next ? exponent + exponent_length : NULL;
}

/* A comment may follow at once. But 1.#INF and 1.#QNAN are how Microsoft's C printed what is not
 * finite, and 50% is not 50. */
static bool ends_number(const char *end) {
    if (*end == '#') {
        return end[-1] != '.' || strchr(SPACE, end[1]);
    }
    if (*end == '%') {
        return end[1 + strspn(end + 1, SPACE)] != '\0';
    }
    return strchr(SPACE "-", *end);
}

/* Of the line's next word, as far as a message quotes it. */
static int quoted_length(const Lines *lines) {
    const size_t length = strcspn(lines->next, SPACE);
    return (int)(length < 40 ? length : 40);
}

static weft_status refuse(Lines *lines, const char *what) {
    if (lines->next == too_long || lines->next == not_text) {
        return LINE_FAILURE(lines, "%s", lines->next);
    }
    if (lines_at_line_end(lines)) {
        return LINE_FAILURE(lines, "%s is missing", what);
    }
    return LINE_FAILURE(lines, "\"%.*s\" is not a number, as %s must be", quoted_length(lines),
                        lines->next, what);
}

weft_status lines_take_real(Lines *lines, const char *what, double *value) {
    const char *end = lines_at_line_end(lines) ? NULL : scan_real(lines->next, value);
    if (!end || !ends_number(end)) {
        return refuse(lines, what);
    }
    if (isinf(*value) && !isalpha((unsigned char)end[-1])) {
        return LINE_FAILURE(lines, "%s, \"%.*s\", is out of range for float64", what,
                            quoted_length(lines), lines->next);
    }
    lines->next = end;
    return WEFT_OK;
}

weft_status lines_take_whole(Lines *lines, const char *what, int64_t least, int64_t most,
                             int64_t *value) {
    double number = 0;
    TRY(lines_take_real(lines, what, &number));
    if (!(number >= (double)least && number <= (double)most) || number != floor(number)) {
        return LINE_FAILURE(lines,
                            "%s is %.15g, but must be a whole number from %" PRId64 " to %" PRId64,
                            what, number, least, most);
    }
    *value = (int64_t)number;
    return WEFT_OK;
}
