#include "run/history.h"

#include "hash.h"

#include <stdlib.h>
#include <strings.h>

const char *const input_fields[INPUT_FILES] = {"job.a.file", "job.b.file", "job.c.file",
                                               "job.verify.file"};

uint64_t record_key(const cJSON *fields) {
    return field_hash(fields, field(fields, "versions.run") ? "versions.run" : "case_id");
}

typedef struct {
    History *history;
    Chain *chain;
    char rival_field[128];
    HashIndex finals;
} Reading;

static void read_save(Chain *chain, const cJSON *fields, int operand, PastCase *record) {
    static const char *const names[OPERANDS][4] = {
        {"job.a.save", "versions.a.stamp", "versions.a.content", "versions.a.origin"},
        {"job.b.save", "versions.b.stamp", "versions.b.content", "versions.b.origin"},
        {"job.c.save", "versions.c.stamp", "versions.c.content", "versions.c.origin"}};
    const char *const *name = names[operand];
    if (*field_text(fields, name[0])) {
        File *file = chain_file(chain, field_text(fields, name[0]));
        record->saved[operand] = (Saved){file,
                                         record,
                                         {field_hash(fields, name[1]), field_hash(fields, name[2])},
                                         field_hash(fields, name[3]),
                                         file->history};
        file->history = &record->saved[operand];
        file->digest = file->history->digest; /* which spares reading it, if the stamp still fits */
    }
}

static void read_record(const cJSON *fields, void *user) {
    Reading *reading = user;
    finals_read(fields, &reading->finals);
    const bool is_ok = strcmp(field_text(fields, "status"), "ok") == 0;
    const bool has_versions = field(fields, "versions.request");
    /* Releases up to 0.2 also saved results that failed verification. */
    if (!is_ok && (has_versions || strcmp(field_text(fields, "status"), "failed") != 0)) {
        return;
    }
    const bool is_inconclusive = cJSON_IsFalse(field(fields, "verify.conclusive")) ||
                                 strcasecmp(field_text(fields, "verify.conclusive"), "false") == 0;
    PastCase *record = allocate(1, sizeof *record);
    *record = (PastCase){.key = record_key(fields),
                         .recipe = field_hash(fields, "versions.recipe"),
                         .version = field_hash(fields, "versions.saved"),
                         .run = record_key(fields),
                         .case_id = field_hash(fields, "case_id"),
                         .name = hash_text(HASH_START, field_text(fields, "job.name")),
                         .is_ok = is_ok,
                         .score = {times_in(fields), field_rate(fields), is_inconclusive,
                                   field_number(fields, reading->rival_field), .setup_seconds = 0}};
    for (int operand = A; operand < OPERANDS; operand++) {
        read_save(reading->chain, fields, operand, record);
    }
    for (int number = 0; number < INPUT_FILES && !has_versions && !record->fields; number++) {
        const char *path = field_text(fields, input_fields[number]);
        if (*path && chain_file(reading->chain, path)->last_saver) {
            record->fields = cJSON_CreateObject();
            for (const cJSON *value = fields->child; value; value = value->next) {
                json_add(record->fields, value->string, cJSON_Duplicate(value, true));
            }
        }
    }
    History *history = reading->history;
    history->records = grow(history->records, history->count, sizeof(PastCase *));
    history->records[history->count++] = record;
}

Outcome history_read(History *history, const Report *report, Chain *chain,
                     const Contenders *contenders) {
    *history = (History){0};
    Reading reading = {.history = history, .chain = chain};
    const int rival = contenders_rival(contenders);
    snprintf(reading.rival_field, sizeof reading.rival_field, "against.%s.median",
             rival < 0 ? "" : contenders->list[rival].name);
    const Outcome outcome = report_visit(report, read_record, &reading);
    index_sort(&reading.finals);
    for (int i = 0; i < history->count; i++) {
        const Times *confirmed = finals_find(&reading.finals, history->records[i]->case_id);
        history->records[i]->score.confirmed = confirmed ? *confirmed : (Times){0};
    }
    finals_free(&reading.finals);
    return outcome;
}

void history_free(History *history) {
    for (int i = 0; i < history->count; i++) {
        cJSON_Delete(history->records[i]->fields);
        free(history->records[i]);
    }
    free(history->records);
}
