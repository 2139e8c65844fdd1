#include "job/text.h"

#include "base/text.h"
#include "job/values.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define SPACE " \t\r\n"

static Outcome read_all(const char *path, char *text, size_t *length) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    *length = file ? fread(text, 1, MOST_JOB_BYTES + 1, file) : 0;
    Outcome outcome = SUCCESS;
    if (!file || ferror(file)) {
        outcome = FAILURE(BAD_INPUT, "cannot read it: %s", strerror(errno));
    } else if (*length > MOST_JOB_BYTES) {
        outcome = FAILURE(BAD_INPUT, "it is larger than 16 MiB, the limit for a job");
    }
    if (file && file != stdin) {
        fclose(file);
    }
    return outcome;
}

Outcome text_share(const char *path, char **text, size_t *length) {
    *text = allocate(MOST_JOB_BYTES + 2, 1);
    const bool reads = rank_in(MPI_COMM_WORLD) == 0;
    CHECK(agree(MPI_COMM_WORLD, reads ? read_all(path, *text, length) : SUCCESS));
    MPI_Bcast(length, sizeof *length, MPI_BYTE, 0, MPI_COMM_WORLD);
    MPI_Bcast(*text, (int)*length, MPI_CHAR, 0, MPI_COMM_WORLD);
    return SUCCESS;
}

static Outcome fail_at(const char *text, const char *place, const char *cause) {
    int line = 1;
    for (const char *next = text; next < place; next++) {
        line += *next == '\n' || (*next == '\r' && next[1] != '\n');
    }
    return FAILURE(BAD_INPUT, "line %d: %s", line, cause);
}

/* Line ends stay, so that messages name the right line. */
static char *blank(char *from, const char *to) {
    for (; from < to; from++) {
        *from = (char)(*from == '\n' || *from == '\r' ? *from : ' ');
    }
    return from;
}

/* NULL if the string does not end on its line. */
static char *skip_string(char *quote) {
    for (char *next = quote + 1; *next && *next != '\n' && *next != '\r'; next++) {
        if (*next == '"') {
            return next + 1;
        }
        next += *next == '\\' && next[1];
    }
    return NULL;
}

static Outcome blank_comments(char *text) {
    for (char *next = text; *next;) {
        char *start = next;
        if (*next == '"') {
            next = skip_string(next);
        } else if (*next == '#' || (next[0] == '/' && next[1] == '/')) {
            next = blank(next, next + strcspn(next, "\r\n"));
        } else if (next[0] == '/' && next[1] == '*') {
            const char *end = strstr(next + 2, "*/");
            next = end ? blank(next, end + 2) : NULL;
        } else {
            next++;
        }
        if (!next) {
            return fail_at(text, start,
                           *start == '"' ? "a quote is not closed" : "a comment is not closed");
        }
    }
    return SUCCESS;
}

/* Blanks trailing commas and measures the nesting, which cJSON would follow by recursion. Jobs are
 * counted here too, since parsing millions of values takes seconds. */
static Outcome check_structure(char *text) {
    int depth = 0;
    int commas = 0;
    const bool is_array = text[strspn(text, SPACE)] == '[';
    char last = '[';
    for (char *next = text; next && *next; next = *next == '"' ? skip_string(next) : next + 1) {
        depth += (*next == '{' || *next == '[') - (*next == '}' || *next == ']');
        if (depth > MOST_NESTING) {
            return fail_at(text, next, "it is nested more than 32 levels deep, the limit");
        }
        if (*next == ',' && !strchr("[{,", last)) {
            const char following = next[1 + strspn(next + 1, SPACE)];
            *next = (char)(following == '}' || following == ']' ? ' ' : ',');
        }
        if (is_array && depth == 1 && *next == ',' && ++commas >= MOST_CASES) {
            return refuse_case_count();
        }
        last = (char)(strchr(SPACE, *next) ? last : *next);
    }
    return depth > 0 ? fail_at(text, text + strlen(text), "it ends before its last } or ]")
                     : SUCCESS;
}

/* Texts go into reports, which must be valid UTF-8. */
static Outcome check_encoding(const char *text, size_t length) {
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    const char *next = text;
    wchar_t *letters = allocate(length + 1, sizeof *letters);
    bool is_valid = mbsrtowcs(letters, &next, length + 1, &(mbstate_t){0}) != (size_t)-1;
    for (size_t i = 0; is_valid && letters[i]; i++) { /* glibc goes on past the end of Unicode */
        is_valid = letters[i] <= 0x10ffff;
        next = text;
    }
    free(letters);
    uselocale(before);
    if (utf8) {
        freelocale(utf8);
    }
    return is_valid ? SUCCESS : fail_at(text, next, "this is not UTF-8; save the job as UTF-8");
}

static Outcome fail_with_excerpt(const char *text, const char *place, const char *cause) {
    /* cJSON stops one letter into a key that lacks its quotes. */
    while (place > text && !strchr(SPACE "{}[],:", place[-1])) {
        place--;
    }
    const int length = (int)strcspn(place, "\r\n");
    int shown = length < 40 ? length : 40;
    while ((place[shown] & 0xc0) == 0x80) {
        shown--;
    }
    fail_at(text, place, cause);
    return FAILURE(BAD_INPUT, "%s: %.*s", failure_message(), shown, place);
}

Outcome text_parse(char *text, size_t length, cJSON **json) {
    *json = NULL;
    if (strlen(text) < length) {
        return FAILURE(BAD_INPUT, "it is UTF-16 or not text at all; save the job as UTF-8");
    }
    blank(text, text + byte_order_mark_bytes(text));
    CHECK(blank_comments(text));
    CHECK(check_encoding(text, length));
    CHECK(check_structure(text));
    if (text[strspn(text, SPACE)] == '\0') {
        return FAILURE(BAD_INPUT, "it is empty");
    }
    const char *end = text;
    *json = cJSON_ParseWithOpts(text, &end, false);
    if (!*json) {
        return fail_with_excerpt(text, end,
                                 "not valid JSON; check the commas and double quotes at");
    }
    end += strspn(end, SPACE);
    return *end ? fail_with_excerpt(text, end, "there is text after the JSON") : SUCCESS;
}
