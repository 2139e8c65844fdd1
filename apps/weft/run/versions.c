#include "run/history.h"

#include "hash.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

/* The origin of a source whose update was recorded without versions. */
enum { UNKNOWN_ORIGIN = 1 };

static uint64_t case_id_of(const Task *task) {
    return strtoull(task->standing->case_id, NULL, 16);
}

bool file_holds(File *file, const Task *saver) {
    for (const Saved *saved = file->history; saved; saved = saved->earlier) {
        if (saved->record->version == saver->version && saved->digest.content &&
            saved->digest.content == file_content(file)) {
            return true;
        }
    }
    return false;
}

/* ---- Records without versions, of releases up to 0.2 ----
 *
 * Their case_id covers the size and time of each input, and of an updated one after the update. It
 * proves a case only while its inputs are there. Where a later case has replaced one, the record's
 * keys and date must do. */

static bool record_reads(Chain *chain, const PastCase *record, const File *file) {
    for (int number = 0; number < INPUT_FILES; number++) {
        const char *path = field_text(record->fields, input_fields[number]);
        if (*path && chain_file(chain, path) == file) {
            return true;
        }
    }
    return false;
}

static bool has_value(const cJSON *recorded, const cJSON *value) {
    char *texts[] = {recorded ? json_text(recorded) : NULL, json_text(value)};
    const bool is_equal = texts[0] && strcmp(texts[0], texts[1]) == 0;
    free(texts[0]);
    free(texts[1]);
    return is_equal;
}

static bool describes(const PastCase *record, const Task *task) {
    cJSON *wanted = cJSON_CreateObject();
    json_add(wanted, "job", job_recipe(task->standing->request));
    wanted = fields_take(wanted);
    struct tm date = {0};
    bool does = strptime(field_text(record->fields, "date"), "%Y-%m-%dT%H:%M:%SZ", &date);
    for (const cJSON *value = wanted->child; value && does; value = value->next) {
        does = has_value(field(record->fields, value->string), value);
    }
    for (int number = 0; number < INPUT_FILES && does; number++) {
        struct stat facts;
        does = !task->reads[number] || task_input_is_replaced(task, number) ||
               (stat(task->reads[number]->name, &facts) == 0 && facts.st_mtime <= timegm(&date));
    }
    cJSON_Delete(wanted);
    return does;
}

static void adopt(PastCase *record, const Task *task) {
    record->recipe = task->recipe;
    record->version = task->version;
    record->run = task->run;
    for (Saved *saved = record->saved; saved < record->saved + OPERANDS; saved++) {
        File *file = saved->file;
        struct stat facts;
        if (file && file->history == saved && stat(file->name, &facts) == 0 && facts.st_size > 0 &&
            (!file_is_updated(file) || record->key == case_id_of(task))) {
            /* Nothing is there to compare it with, so it need not be read. */
            file->digest.stamp = digest_stamp(file->name);
            saved->digest.content = file->digest.content =
                file->is_read ? file_content(file) : file->digest.stamp;
        }
    }
}

/* Whether the case has such a record. `next` is the first that no earlier case has passed. */
static bool adopt_records(const History *history, HashIndex *by_case_id, const Task *task,
                          int *next) {
    const bool has_lost_input = task_has_replaced_input(task);
    bool may_take_id = true; /* equal updates of one file share it, and it is the last one's */
    for (int operand = A; operand < OPERANDS && has_lost_input; operand++) {
        may_take_id &= !task->saves[operand] || task->saves[operand]->last_saver == task;
    }
    PastCase *record = may_take_id ? index_take(by_case_id, case_id_of(task)) : NULL;
    record = record && !record->version ? record : NULL;
    for (int i = *next; !record && has_lost_input && i < history->count; i++) {
        PastCase *other = history->records[i];
        if (other->fields && other->is_ok && !other->version && describes(other, task)) {
            record = other;
            *next = i + 1;
        }
    }
    if (record) {
        adopt(record, task);
    }
    return record;
}

/* ---- Origins ---- */

static bool job_saves_as(const Chain *chain, const File *file, const PastCase *record,
                         bool by_name) {
    for (const Task *task = chain->tasks; task <= file->last_saver; task++) {
        const bool saves =
            task->saves[A] == file || task->saves[B] == file || task->saves[C] == file;
        if (saves && (by_name ? hash_text(HASH_START, task->standing->job->name) == record->name
                              : task->recipe == record->recipe)) {
            return true;
        }
    }
    return false;
}

/* The latest save that gave the file its content, here or in a folder that it has left. */
static const Saved *find_author(const History *history, const Chain *chain, File *file) {
    const uint64_t content = file_content(file);
    for (int i = history->count - 1; i >= 0 && content; i--) {
        const PastCase *record = history->records[i];
        for (const Saved *saved = record->saved; saved < record->saved + OPERANDS; saved++) {
            if (saved->digest.content == content &&
                (saved->file == file || (saved->origin && !saved->file->last_saver &&
                                         job_saves_as(chain, file, record, false)))) {
                return saved;
            }
        }
    }
    return NULL;
}

static Outcome find_origin(const History *history, Chain *chain, File *file, HashIndex *needed) {
    file->origin = file_content(file);
    const Saved *last = file->history;
    if (!file->last_saver || !file->origin) {
        return SUCCESS;
    }
    if (last && !last->digest.content &&
        (record_reads(chain, last->record, file) ||
         last->record->key == case_id_of(file->last_saver))) {
        file->origin = UNKNOWN_ORIGIN;
        index_add(needed, last->record->key, file->last_saver);
        return SUCCESS;
    }
    const Saved *author = find_author(history, chain, file);
    if (!author || author->digest.stamp) {
        return SUCCESS;
    }
    const bool is_in_job = job_saves_as(chain, file, author->record, false);
    if (is_in_job && author->file == file && author->origin) {
        file->origin = author->origin;
        index_add(needed, author->record->key, file->last_saver);
    } else if (is_in_job || job_saves_as(chain, file, author->record, true)) {
        return FAILURE(BAD_INPUT,
                       "%s already holds an update by this job, which has been changed or moved "
                       "since; restore the file, or run without --resume to update it again",
                       file->name);
    }
    return SUCCESS;
}

Outcome versions_find(const History *history, Chain *chain, HashIndex *needed) {
    HashIndex by_case_id = {0};
    for (int i = 0; i < history->count; i++) {
        if (history->records[i]->is_ok && !history->records[i]->version) {
            index_add(&by_case_id, history->records[i]->key, history->records[i]);
        }
    }
    index_sort(&by_case_id);
    bool *is_adopted = allocate((size_t)chain->count, sizeof *is_adopted);
    int next = 0;
    Outcome outcome = SUCCESS;
    for (Task *task = chain->tasks; task < chain->tasks + chain->count; task++) {
        bool follows_adopted = true;
        for (int number = 0; number < INPUT_FILES && outcome == SUCCESS; number++) {
            const Task *producer = task->producers[number];
            File *file = task->reads[number];
            follows_adopted &= !producer || is_adopted[producer - chain->tasks];
            outcome = file && !producer && !file->origin ? find_origin(history, chain, file, needed)
                                                         : SUCCESS;
        }
        if (task->standing->request) {
            task_find_version(task);
            is_adopted[task - chain->tasks] =
                follows_adopted && adopt_records(history, &by_case_id, task, &next);
        } else {
            task->run = case_id_of(task);
        }
    }
    free(is_adopted);
    free(by_case_id.slots);
    return outcome;
}
