#include "report/rows.h"

#include "base/text.h"
#include "report/csv.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A record of 65,536 ranks has 20 MiB and a million values, and about 150 fields. */
enum { MOST_LINE_BYTES = 64 << 20, MOST_VALUES = 3 << 20, MOST_FIELDS = 1000 };

bool names_csv(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && strcasecmp(ending, ".csv") == 0;
}

char *ranks_path(const char *path) {
    const char *ending = strrchr(path, '.');
    return format_text("%.*s.ranks%s", (int)(ending - path), path, ending);
}

/* Each would take a hundred bytes once it is parsed. */
static bool has_too_many_values(const char *start, const char *end) {
    int64_t count = 0;
    for (const char *next = start; next < end && end - start > MOST_VALUES; next++) {
        count += *next == ',' || *next == ';' || *next == '\t';
    }
    return count > MOST_VALUES;
}

/* A killed run may have written any part of it. */
static bool opens_with(const Rows *rows, const char *opening) {
    const size_t length = rows->length - (size_t)(rows->end - rows->text);
    return memcmp(rows->end, opening, length < strlen(opening) ? length : strlen(opening)) == 0;
}

/* A spreadsheet's user may have put titles above it, and changed the separator or the columns. */
static bool find_header(Rows *rows) {
    enum { MOST_TITLES = 20 };
    const char *end = NULL;
    for (int line = 0; line < MOST_TITLES && (end = strchr(rows->end, '\n')); line++) {
        const char *start = rows->end;
        rows->end = end + 1;
        for (const char *separator = ",;\t"; *separator; separator++) {
            rows->separator = *separator;
            rows->columns = csv_read_cells(start, end, *separator);
            for (const cJSON *name = rows->columns->child; name; name = name->next) {
                if (strcmp(name->valuestring, "case_id") == 0) {
                    return true;
                }
            }
            cJSON_Delete(rows->columns);
        }
    }
    rows->columns = cJSON_CreateArray();
    return rows->length == 0;
}

static bool read_header(Rows *rows) {
    const char *end = csv_row_end(rows->end, rows->text + rows->length);
    if (!end) {
        rows->columns = cJSON_CreateArray();
        return opens_with(rows, "\"schema\",\"case_id\",");
    }
    rows->columns = csv_read_cells(rows->end, end, rows->separator);
    rows->end = end + 1;
    const cJSON *first = rows->columns->child;
    return first->next && strcmp(first->valuestring, "schema") == 0 &&
           strcmp(first->next->valuestring, "case_id") == 0;
}

static cJSON *parse_line(const char *start, const char *end) {
    if (has_too_many_values(start, end)) {
        return NULL;
    }
    const char *rest = NULL;
    cJSON *value = cJSON_ParseWithLengthOpts(start, (size_t)(end - start), &rest, false);
    if (value && rest + strspn(rest, " \t\r") < end) {
        cJSON_Delete(value);
        return NULL;
    }
    return value;
}

static bool starts_with_record(const Rows *rows) {
    cJSON *first = parse_line(rows->end, strchrnul(rows->end, '\n'));
    const bool is_record = field(first, "case_id");
    cJSON_Delete(first);
    return is_record || opens_with(rows, "{\"schema\":");
}

static Outcome refuse(const char *path) {
    return FAILURE(BAD_INPUT, "%s: it exists and is not a report%s", path,
                   names_csv(path) ? ", whose header starts with schema,case_id" : "");
}

/* Appends at most `bytes`, and leaves a 0 after them. */
static Outcome read_more(Rows *rows, FILE *file, const char *path, size_t bytes) {
    enum { PIECE = 1 << 20 };
    size_t line_start = 0;
    for (size_t done = 0, count = PIECE; done < bytes && count == PIECE; done += count) {
        rows->text = reallocate(rows->text, rows->length + PIECE + 1, 1);
        char *piece = rows->text + rows->length;
        count = fread(piece, 1, PIECE, file);
        piece[count] = '\0';
        const char *feed =
            memrchr(done ? piece : rows->text, '\n', count + (done ? 0 : rows->length));
        line_start = feed ? (size_t)(feed - rows->text) : line_start;
        rows->length += count;
        if (rows->length - line_start > MOST_LINE_BYTES) {
            return FAILURE(BAD_INPUT, "%s: it is not a report, whose lines have at most %d MiB",
                           path, MOST_LINE_BYTES >> 20);
        }
    }
    return ferror(file) ? FAILURE(BAD_INPUT, "%s: cannot read it: %s", path, strerror(errno))
                        : SUCCESS;
}

/* A slip on the command line must not add records to a job or a matrix. */
static Outcome read_opening(Rows *rows, const char *path) {
    rows->start = rows->text;
    rows->end = rows->text + byte_order_mark_bytes(rows->text);
    if (strchr(rows->text, '\r') && !strchr(rows->text, '\n')) {
        return FAILURE(BAD_INPUT, "%s: it is not a report, whose lines end in LF or CRLF", path);
    }
    const bool is_report = !names_csv(path)     ? starts_with_record(rows)
                           : rows->is_only_read ? find_header(rows)
                                                : read_header(rows);
    return is_report ? SUCCESS : refuse(path);
}

/* The opening is judged before the rest is read, which may be vast. */
static Outcome read_file(Rows *rows, FILE *file, const char *path) {
    CHECK(read_more(rows, file, path, names_csv(path) ? 1 : MOST_LINE_BYTES + 1));
    CHECK(read_opening(rows, path));
    const size_t opening = (size_t)(rows->end - rows->text);
    const Outcome outcome = read_more(rows, file, path, SIZE_MAX);
    rows->start = rows->text;
    rows->end = rows->text + opening;
    return outcome;
}

Outcome rows_open(Rows *rows, const char *path, bool is_only_read) {
    *rows = (Rows){.separator = ',', .is_only_read = is_only_read};
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return FAILURE(BAD_INPUT, "%s: cannot read it: %s", path, strerror(errno));
    }
    const Outcome outcome = read_file(rows, file, path);
    fclose(file);
    return outcome;
}

void rows_close(Rows *rows) {
    free(rows->text);
    cJSON_Delete(rows->columns);
    cJSON_Delete(rows->fields);
}

static cJSON *read_csv_row(const Rows *rows, const char *end) {
    if (has_too_many_values(rows->end, end)) {
        return NULL;
    }
    cJSON *cells = csv_read_cells(rows->end, end, rows->separator);
    cJSON *fields = cJSON_CreateObject();
    const cJSON *column = rows->columns->child;
    cJSON *cell = cells->child;
    for (; column && cell; column = column->next) {
        cJSON *next = cell->next;
        if (*cell->valuestring) {
            cJSON_AddItemToObjectCS(fields, column->valuestring,
                                    cJSON_DetachItemViaPointer(cells, cell));
        }
        cell = next;
    }
    while (rows->is_only_read && cell && !*cell->valuestring) {
        cell = cell->next;
    }
    if (column || cell) {
        cJSON_DeleteItemFromObject(fields, "case_id");
    }
    cJSON_Delete(cells);
    return fields;
}

/* On many ranks, their entries are nearly all of a record. Cutting them out makes weft compare 6
 * times as fast on 256 ranks, and 1.08 times on 2. */
static cJSON *parse_without_ranks(const char *start, const char *end) {
    static const char opening[] = ",\"ranks\":[{\"rank\":0,";
    static const char closing[] = "}],\"environment\":{";
    const char *from = memmem(start, (size_t)(end - start), opening, strlen(opening));
    const char *to = from ? memmem(from, (size_t)(end - from), closing, strlen(closing)) : NULL;
    if (!to) {
        return parse_line(start, end);
    }
    to += strlen("}]");
    char *rest = format_text("%.*s%.*s", (int)(from - start), start, (int)(end - to), to);
    cJSON *record = parse_line(rest, rest + strlen(rest));
    free(rest);
    return record;
}

static cJSON *read_json_row(const Rows *rows, const char *end) {
    cJSON *record = (rows->skips_ranks ? parse_without_ranks : parse_line)(rows->end, end);
    if (cJSON_IsObject(record)) {
        return fields_take(record);
    }
    cJSON_Delete(record);
    return NULL;
}

bool rows_next(Rows *rows) {
    const char *limit = rows->text + rows->length;
    const char *feed = rows->columns ? csv_row_end(rows->end, limit)
                                     : memchr(rows->end, '\n', (size_t)(limit - rows->end));
    cJSON_Delete(rows->fields);
    /* JSON shows by itself whether it is whole; a row of CSV for sure only by its line feed. */
    rows->fields = !rows->columns       ? read_json_row(rows, feed ? feed : limit)
                   : feed               ? read_csv_row(rows, feed)
                   : rows->is_only_read ? read_csv_row(rows, limit)
                                        : NULL;
    if (!*field_text(rows->fields, "case_id")) {
        cJSON_Delete(rows->fields);
        rows->fields = NULL;
    }
    if (!feed && !rows->fields) {
        return false;
    }
    rows->start = rows->end;
    rows->end = feed ? feed + 1 : limit;
    return true;
}

Outcome records_read(const char *path, bool skips_ranks, RecordVisitor *visit, void *user) {
    Rows rows;
    Outcome outcome = rows_open(&rows, path, true);
    rows.skips_ranks = skips_ranks;
    int records = 0;
    int unreadable = 0;
    while (outcome == SUCCESS && rows_next(&rows)) {
        if (cJSON_GetArraySize(rows.fields) > MOST_FIELDS) {
            outcome = FAILURE(BAD_INPUT, "%s: record %d has more than %d fields", path, records + 1,
                              MOST_FIELDS);
        } else if (rows.fields) {
            visit(rows.fields, user);
            records++;
        }
        unreadable += !rows.fields && rows.start[strspn(rows.start, ",;\t\r\" ")] != '\n';
    }
    if (outcome == SUCCESS && unreadable + rows_are_torn(&rows) > 0) {
        warn("%s: lines that are not whole records are left out: %d", path,
             unreadable + rows_are_torn(&rows));
    }
    rows_close(&rows);
    CHECK(outcome);
    return records > 0 ? SUCCESS : FAILURE(BAD_INPUT, "%s: it holds no records", path);
}
