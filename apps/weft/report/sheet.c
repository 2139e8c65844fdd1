#include "report/sheet.h"

#include "outcome.h"
#include "report/csv.h"

#include <stdlib.h>
#include <string.h>

static void copy_row(FILE *stream, const Rows *rows) {
    fwrite(rows->start, 1, (size_t)(rows->end - rows->start), stream);
}

/* A torn record with a line feed after it, or a blank line. Anything else is not ours to drop. */
static bool is_debris(const Rows *rows) {
    return *rows->start == '{' || *rows->start == '\0' || *rows->start == '\n' ||
           (rows->columns && strncmp(rows->start, "1,", 2) == 0);
}

static Outcome tidy(Sheet *sheet, Rows *rows, RowFilter *stays, void *user) {
    TextBuffer kept;
    copy_row(text_buffer_open(&kept), rows);
    bool drops = false;
    while (rows_next(rows)) {
        if (rows->fields ? !stays || stays(rows->fields, user)
                         : !sheet->is_alone || !is_debris(rows)) {
            copy_row(kept.stream, rows);
        } else {
            drops = true;
        }
    }
    char *text = text_buffer_close(&kept);
    /* A quote that was left open by hand makes all later rows look like one torn row. */
    if (rows->columns && strstr(rows->end, "\n1,")) {
        free(text);
        return FAILURE(BAD_INPUT, "%s: a quote is not closed in the row that starts %.20s",
                       sheet->journal.path, rows->end);
    }
    Outcome outcome = drops ? journal_replace(&sheet->journal, text) : SUCCESS;
    if (rows_are_torn(rows)) {
        warn("%s: its last line is incomplete, and is dropped", sheet->journal.path);
        outcome = drops ? outcome : journal_cut(&sheet->journal, kept.length);
    }
    if (outcome == SUCCESS && kept.length > 0 && text[kept.length - 1] != '\n') {
        outcome = journal_append(&sheet->journal, "\n");
    }
    free(text);
    return outcome;
}

static Outcome read_and_tidy(Sheet *sheet, RowFilter *stays, void *user) {
    Rows rows;
    Outcome outcome = rows_open(&rows, sheet->journal.path, false);
    outcome = outcome == SUCCESS ? tidy(sheet, &rows, stays, user) : outcome;
    sheet->columns = cJSON_Duplicate(rows.columns, true);
    rows_close(&rows);
    return outcome;
}

Outcome sheet_open(Sheet *sheet, const char *path, bool alone) {
    *sheet = (Sheet){.is_alone = alone};
    return journal_open(&sheet->journal, path, alone);
}

Outcome sheet_tidy(Sheet *sheet, RowFilter *stays, void *user) {
    if (!sheet->journal.is_regular) {
        sheet->columns = names_csv(sheet->journal.path) ? cJSON_CreateArray() : NULL;
        return SUCCESS;
    }
    CHECK(journal_start_turn(&sheet->journal));
    const Outcome outcome = read_and_tidy(sheet, stays, user);
    journal_end_turn(&sheet->journal);
    return outcome;
}

/* A run that shares the file may have been killed in the middle of its line. */
Outcome sheet_add_line(Sheet *sheet, const char *line) {
    const Journal *journal = &sheet->journal;
    CHECK(journal_start_turn(journal));
    Outcome outcome = journal->takes_turns && journal_ends_inside_line(journal)
                          ? read_and_tidy(sheet, NULL, NULL)
                          : SUCCESS;
    outcome = outcome == SUCCESS ? journal_append(journal, line) : outcome;
    journal_end_turn(journal);
    return outcome;
}

void sheet_close(Sheet *sheet) {
    journal_close(&sheet->journal);
    cJSON_Delete(sheet->columns);
}

static void write_row(FILE *stream, const cJSON *columns, const cJSON *fields) {
    for (const cJSON *column = columns->child; column; column = column->next) {
        csv_write_cell(stream, fields ? field(fields, column->valuestring) : column);
        fputc(column->next ? ',' : '\n', stream);
    }
}

/* Returns how many it added. */
static int add_columns(cJSON *columns, const cJSON *fields) {
    int added = 0;
    for (const cJSON *value = fields->child; value; value = value->next) {
        const cJSON *column = columns->child;
        while (column && strcmp(column->valuestring, value->string) != 0) {
            column = column->next;
        }
        added += !column && cJSON_AddItemToArray(columns, cJSON_CreateString(value->string));
    }
    return added;
}

static Outcome copy_widened(FILE *stream, const char *path, int added) {
    Rows rows;
    const Outcome outcome = rows_open(&rows, path, false);
    while (outcome == SUCCESS && rows_next(&rows)) {
        const size_t length = (size_t)(rows.end - rows.start) - 1;
        fwrite(rows.start, 1, length - (length > 0 && rows.start[length - 1] == '\r'), stream);
        for (int i = 0; i < added; i++) {
            fputc(',', stream);
        }
        fputc('\n', stream);
    }
    rows_close(&rows);
    return outcome;
}

Outcome sheet_add_rows(Sheet *sheet, const cJSON *rows) {
    const bool was_empty = !sheet->columns->child;
    int added = 0;
    for (const cJSON *fields = rows->child; fields; fields = fields->next) {
        added += add_columns(sheet->columns, fields);
    }
    const bool widens = added > 0 && !was_empty;
    TextBuffer buffer;
    FILE *stream = text_buffer_open(&buffer);
    if (added > 0) {
        write_row(stream, sheet->columns, NULL);
    }
    Outcome outcome = widens ? copy_widened(stream, sheet->journal.path, added) : SUCCESS;
    for (const cJSON *fields = rows->child; fields; fields = fields->next) {
        write_row(stream, sheet->columns, fields);
    }
    char *text = text_buffer_close(&buffer);
    if (outcome == SUCCESS) {
        outcome =
            widens ? journal_replace(&sheet->journal, text) : journal_append(&sheet->journal, text);
    }
    free(text);
    return outcome;
}
