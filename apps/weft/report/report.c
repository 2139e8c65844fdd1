#include "report/report.h"

#include "index.h"

#include <stdlib.h>

typedef struct {
    RowFilter *stays;
    void *user;
    double *numbers; /* of the records that stay */
    int count;
} Opening;

static bool case_stays(const cJSON *fields, void *user) {
    Opening *opening = user;
    if (opening->stays && !opening->stays(fields, opening->user)) {
        return false;
    }
    const double number = field_number(fields, "record");
    if (number >= 0 && number < 0x1p53) {
        opening->numbers = grow(opening->numbers, opening->count, sizeof(double));
        opening->numbers[opening->count++] = number;
    }
    return true;
}

static bool rank_stays(const cJSON *fields, void *user) {
    const Opening *opening = user;
    const double number = field_number(fields, "record");
    return opening->count > 0 && number >= 0 &&
           bsearch(&number, opening->numbers, (size_t)opening->count, sizeof number, compare_reals);
}

/* Ranks are written before their case, so a killed run may have left some without one. */
static Outcome open_ranks(Report *report, const char *path, Opening *opening) {
    if (opening->count > 0) {
        qsort(opening->numbers, (size_t)opening->count, sizeof(double), compare_reals);
        report->last_number = (int64_t)opening->numbers[opening->count - 1];
    }
    char *second_path = ranks_path(path);
    const Outcome outcome = sheet_open(&report->ranks, second_path, true);
    free(second_path);
    return outcome == SUCCESS ? sheet_tidy(&report->ranks, rank_stays, opening) : outcome;
}

Outcome report_open(Report *report, const char *path, bool alone) {
    *report = (Report){0};
    return sheet_open(&report->cases, path, alone || names_csv(path));
}

Outcome report_visit(const Report *report, RecordVisitor *visit, void *user) {
    if (!report->cases.journal.is_regular) {
        return SUCCESS;
    }
    Rows rows;
    const Outcome outcome = rows_open(&rows, report->cases.journal.path, false);
    rows.skips_ranks = true;
    while (outcome == SUCCESS && rows_next(&rows)) {
        if (rows.fields) {
            visit(rows.fields, user);
        }
    }
    rows_close(&rows);
    return outcome;
}

Outcome report_tidy(Report *report, RowFilter *stays, void *user) {
    const char *path = report->cases.journal.path;
    Opening opening = {.stays = stays, .user = user};
    Outcome outcome = sheet_tidy(&report->cases, case_stays, &opening);
    if (outcome == SUCCESS && names_csv(path)) {
        outcome = open_ranks(report, path, &opening);
    }
    free(opening.numbers);
    return outcome;
}

Outcome report_sync(const Report *report) {
    return journal_sync(&report->cases.journal);
}

void report_close(Report *report) {
    sheet_close(&report->cases);
    sheet_close(&report->ranks);
}

/* The columns that both files start with. */
static cJSON *start_row(const Report *report, const cJSON *record, cJSON *rows) {
    cJSON *row = cJSON_CreateObject();
    json_add(row, "schema", cJSON_Duplicate(field(record, "schema"), false));
    cJSON_AddStringToObject(row, "case_id", field_text(record, "case_id"));
    json_add(row, "record", json_integer(report->last_number));
    cJSON_AddItemToArray(rows, row);
    return row;
}

static void fill_row(cJSON *row, const cJSON *object) {
    cJSON *fields = fields_take(cJSON_Duplicate(object, true));
    for (const cJSON *value = fields->child; value; value = value->next) {
        if (!field(row, value->string) && value != field(fields, "ranks")) {
            json_add(row, value->string, cJSON_Duplicate(value, true));
        }
    }
    cJSON_Delete(fields);
}

static Outcome add_csv(Report *report, const cJSON *record) {
    report->last_number++;
    cJSON *cases = cJSON_CreateArray();
    cJSON *ranks = cJSON_CreateArray();
    fill_row(start_row(report, record, cases), record);
    const cJSON *rank = NULL;
    cJSON_ArrayForEach(rank, field(record, "ranks")) {
        fill_row(start_row(report, record, ranks), rank);
    }
    Outcome outcome = ranks->child ? sheet_add_rows(&report->ranks, ranks) : SUCCESS;
    outcome = outcome == SUCCESS ? sheet_add_rows(&report->cases, cases) : outcome;
    cJSON_Delete(cases);
    cJSON_Delete(ranks);
    return outcome;
}

Outcome report_add(Report *report, const cJSON *record) {
    if (report->cases.columns) {
        return add_csv(report, record);
    }
    char *json = cJSON_PrintUnformatted(record);
    char *line = format_text("%s\n", json);
    const Outcome outcome = sheet_add_line(&report->cases, line);
    cJSON_free(json);
    free(line);
    return outcome;
}
