#include "report/rows.h"

#include "report/csv.h"
#include "report/journal.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool names_csv(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && strcasecmp(ending, ".csv") == 0;
}

char *ranks_path(const char *path) {
    const char *ending = strrchr(path, '.');
    return format_text("%.*s.ranks%s", (int)(ending - path), path, ending);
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

/* A slip on the command line must not add records to a job or a matrix. */
Outcome rows_open(Rows *rows, const char *path, bool is_only_read) {
    *rows = (Rows){.separator = ',', .is_only_read = is_only_read};
    CHECK(read_whole_file(path, &rows->text, &rows->length));
    rows->start = rows->text;
    rows->end = rows->text + (strncmp(rows->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    if (strchr(rows->text, '\r') && !strchr(rows->text, '\n')) {
        return FAILURE(BAD_INPUT, "%s: it is not a report, whose lines end in LF or CRLF", path);
    }
    if (!names_csv(path) ? starts_with_record(rows)
        : is_only_read   ? find_header(rows)
                         : read_header(rows)) {
        return SUCCESS;
    }
    return FAILURE(BAD_INPUT, "%s: it exists and is not a report%s", path,
                   names_csv(path) ? ", whose header starts with schema,case_id" : "");
}

void rows_close(Rows *rows) {
    free(rows->text);
    cJSON_Delete(rows->columns);
    cJSON_Delete(rows->fields);
}

static cJSON *read_csv_row(const Rows *rows, const char *end) {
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

/* On many ranks, their entries are nearly all of a record. */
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

Outcome records_read(const char *path, bool skips_ranks,
                     void (*visit)(const cJSON *fields, void *user), void *user) {
    Rows rows;
    const Outcome outcome = rows_open(&rows, path, true);
    rows.skips_ranks = skips_ranks;
    int records = 0;
    int unreadable = 0;
    while (outcome == SUCCESS && rows_next(&rows)) {
        if (rows.fields) {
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
