#include "run/resume.h"

#include "hash.h"
#include "job/files.h"
#include "output/record.h"
#include "run/history.h"
#include "run/saves.h"

#include <stdlib.h>

/* ---- Choosing the cases ---- */

/* Cases that differ only in their names are equal, and each needs a record of its own. One with its
 * name comes first; but a case that was only renamed has not changed. */
static void match_records(const History *history, Chain *chain, bool by_name) {
    HashIndex records = {0};
    for (int i = history->count - 1; i >= 0; i--) {
        PastCase *record = history->records[i];
        if (record->is_ok && !record->is_matched) {
            index_add(&records, record->run + (by_name ? record->name : 0), record);
        }
    }
    index_sort(&records);
    for (Task *task = chain->tasks; task < chain->tasks + chain->count; task++) {
        const uint64_t name = by_name ? hash_text(HASH_START, task->standing->job->name) : 0;
        PastCase *record = task->record ? NULL : index_take(&records, task->run + name);
        if (record) {
            record->is_matched = true;
            task->record = record;
        }
    }
    free(records.slots);
}

static bool saves_by_case_id(const Task *task, int operand) {
    return task->standing->job->matrices[operand].save && !task->saves[operand];
}

static bool is_recorded_whole(const Task *task) {
    for (int operand = A; operand < OPERANDS && task->record; operand++) {
        File *file = task->record->saved[operand].file;
        if (saves_by_case_id(task, operand) && !(file && file_holds(file, task))) {
            return false;
        }
    }
    return task->record;
}

/* Whether a record of other ranks or settings may stand in, where running the case would need a
 * version that is lost. */
static bool may_stay_done(const Task *task) {
    bool is_tied = task_has_replaced_input(task);
    for (int operand = A; operand < OPERANDS; operand++) {
        if (saves_by_case_id(task, operand)) {
            return false;
        }
        is_tied |= task->saves[operand] != NULL;
    }
    return is_tied;
}

static void mark_to_run(Task *task) {
    task->standing->is_done = false;
    for (int operand = A; operand < OPERANDS; operand++) {
        File *file = task->saves[operand];
        if (file && (!file->first_to_run || task < file->first_to_run)) {
            file->first_to_run = task;
        }
    }
}

/* A done case runs again if its version of a file is needed, and is not there or will be
 * overwritten before then. True if that is news. */
static bool demand(File *file, Task *saver) {
    if (!saver->standing->is_done ||
        ((!file->first_to_run || file->first_to_run > saver) && file_holds(file, saver))) {
        return false;
    }
    mark_to_run(saver);
    return true;
}

/* Every case that runs needs its inputs, and the end needs the last version of each file. */
static Outcome add_prerequisites(const Chain *chain) {
    for (bool grows = true; grows;) {
        grows = false;
        for (int index = chain->count - 1; index >= 0; index--) {
            Task *task = &chain->tasks[index];
            for (int operand = A; operand < OPERANDS; operand++) {
                File *file = task->saves[operand];
                grows |= file && file->last_saver == task && demand(file, task);
                grows |= file && !task->standing->is_done && task->earlier_savers[operand] &&
                         demand(file, task->earlier_savers[operand]);
            }
            for (int number = 0; number < INPUT_FILES && !task->standing->is_done; number++) {
                File *file = task->reads[number];
                if (task->producers[number]) {
                    grows |= demand(file, task->producers[number]);
                } else if (file && file->origin != file_content(file)) {
                    return FAILURE(BAD_INPUT,
                                   "case %d must run again, and needs %s as it was before this job "
                                   "updated it; restore the file, or run without --resume to start "
                                   "from the files as they are",
                                   index + 1, file->name);
                }
            }
        }
    }
    return SUCCESS;
}

/* With `stand_ins`, which are records by their versions, cases run only as the files demand. */
static Outcome choose_cases(const Chain *chain, const HashIndex *stand_ins) {
    for (Task *task = chain->tasks; task < chain->tasks + chain->count; task++) {
        if (stand_ins && !task->record && may_stay_done(task)) {
            task->record = index_find(stand_ins, task->version, 0);
        }
        task->standing->is_done = is_recorded_whole(task);
        for (int operand = A; operand < OPERANDS; operand++) {
            if (task->saves[operand]) {
                task->saves[operand]->first_to_run = NULL;
            }
        }
    }
    for (Task *task = chain->tasks; task < chain->tasks + chain->count; task++) {
        if (!task->standing->is_done) {
            mark_to_run(task);
        }
    }
    return add_prerequisites(chain);
}

static Outcome choose_with_stand_ins(const History *history, const Chain *chain) {
    HashIndex stand_ins = {0};
    for (int i = history->count - 1; i >= 0; i--) {
        if (history->records[i]->version) {
            index_add(&stand_ins, history->records[i]->version, history->records[i]);
        }
    }
    index_sort(&stand_ins);
    const Outcome outcome = choose_cases(chain, &stand_ins);
    free(stand_ins.slots);
    if (outcome == SUCCESS) {
        warn("the cases that save files stay done, though their ranks or settings were others: "
             "running them again would update a file twice");
    }
    return outcome;
}

static void note_choice(Resumption *resumption, Task *task) {
    Standing *standing = task->standing;
    const uint64_t case_id = strtoull(standing->case_id, NULL, 16);
    index_add(&resumption->of_job, case_id, task);
    index_add(&resumption->of_job, standing->request_hash, task);
    if (standing->is_done) {
        standing->score = task->record->score;
        standing->has_lost_inputs = task_has_replaced_input(task);
        index_add(&resumption->needed, task->record->key, task);
    } else {
        index_add(&resumption->to_run, case_id, task);
        index_add(&resumption->to_run, task->record ? task->record->key : task->run, task);
    }
    task->record = NULL;
}

Outcome resume_plan(Resumption *resumption, const Report *report, Chain *chain,
                    const Contenders *contenders) {
    *resumption = (Resumption){.path = report->cases.journal.path};
    History history;
    Outcome outcome = history_read(&history, report, chain, contenders);
    outcome = outcome == SUCCESS ? versions_find(&history, chain, &resumption->needed) : outcome;
    if (outcome == SUCCESS) {
        match_records(&history, chain, true);
        match_records(&history, chain, false);
        outcome = choose_cases(chain, NULL);
        outcome = outcome == SUCCESS ? SUCCESS : choose_with_stand_ins(&history, chain);
    }
    for (int index = 0; index < chain->count && outcome == SUCCESS; index++) {
        note_choice(resumption, &chain->tasks[index]);
    }
    history_free(&history);
    index_sort(&resumption->of_job);
    index_sort(&resumption->to_run);
    index_sort(&resumption->needed);
    return outcome;
}

void resume_free(Resumption *resumption) {
    free(resumption->of_job.slots);
    free(resumption->to_run.slots);
    free(resumption->needed.slots);
}

/* ---- Tidying ---- */

static bool record_stays(const cJSON *fields, void *user) {
    Resumption *resumption = user;
    const uint64_t case_id = field_hash(fields, "case_id");
    if (strcmp(field_text(fields, "status"), "ok") != 0) {
        const uint64_t request = field_hash(fields, "versions.request");
        Task *task = index_find(&resumption->of_job, request ? request : case_id, 0);
        if (task) {
            task->has_failed = true;
        }
        return !task || index_find(&resumption->needed, case_id, 0);
    }
    const Task *task = index_find(&resumption->needed, record_key(fields), 0);
    if (task && task->standing->is_done) {
        environment_check(resumption->path, fields, task->standing->job);
        resumption->kept++;
    }
    return task || !(index_find(&resumption->to_run, record_key(fields), 0) ||
                     index_find(&resumption->to_run, case_id, 0));
}

Outcome resume_tidy(Resumption *resumption, Report *reports, int count, const Chain *chain) {
    CHECK(report_tidy(&reports[0], record_stays, resumption));
    int done = 0;
    bool may_have_drafts = true;
    /* A killed run was at the first case without a record, or trying one before that again. */
    for (const Task *task = chain->tasks; task < chain->tasks + chain->count; task++) {
        done += task->standing->is_done;
        if (!task->standing->is_done && may_have_drafts) {
            saves_remove_drafts(task->standing->job);
            may_have_drafts = task->has_failed;
        }
    }
    resumption->kept = 0;
    CHECK(count > 1 ? report_tidy(&reports[1], record_stays, resumption) : SUCCESS);
    if (count > 1 && resumption->kept < done) {
        warn("%s: it lacks %d of the cases that %s holds, which do not run again",
             reports[1].cases.journal.path, done - resumption->kept, resumption->path);
    }
    return SUCCESS;
}
