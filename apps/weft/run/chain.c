#include "run/chain.h"

#include "hash.h"
#include "job/files.h"

#include <search.h>
#include <stdlib.h>

static int compare_files(const void *a, const void *b) {
    return strcmp(((const File *)a)->name, ((const File *)b)->name);
}

static void free_file(void *file) {
    free(((File *)file)->name);
    free(file);
}

File *chain_file(Chain *chain, const char *path) {
    File *file = allocate(1, sizeof *file);
    file->name = file_true_name(path);
    File *known = *(File **)or_abort(tsearch(file, &chain->files, compare_files));
    if (known != file) {
        free_file(file);
    }
    return known;
}

static void add_task(Chain *chain, Task *task) {
    const Job *job = task->standing->request;
    task->recipe = job_hash_recipe(job);
    for (int number = 0; number < INPUT_FILES; number++) {
        if (input_file(job, number)) {
            File *file = task->reads[number] = chain_file(chain, input_file(job, number));
            task->producers[number] = file->last_saver;
            file->is_source |= !file->last_saver;
            file->is_read = true;
        }
    }
    for (int operand = A; operand < OPERANDS; operand++) {
        const char *path = job->matrices[operand].save;
        if (path && !strstr(path, CASE_PLACEHOLDER)) {
            File *file = task->saves[operand] = chain_file(chain, path);
            task->replaces_input[operand] = file->is_read;
            task->earlier_savers[operand] =
                file_is_hdf5(path) && file->last_saver != task ? file->last_saver : NULL;
            file->last_saver = task;
        }
    }
}

Chain chain_make(Standing *standings, int count) {
    Chain chain = {allocate((size_t)count, sizeof(Task)), count, NULL};
    for (int index = 0; index < count; index++) {
        chain.tasks[index].standing = &standings[index];
        if (standings[index].request) {
            add_task(&chain, &chain.tasks[index]);
        }
    }
    return chain;
}

void chain_free(Chain *chain) {
    tdestroy(chain->files, free_file);
    free(chain->tasks);
}

uint64_t file_content(File *file) {
    file->digest = digest_file(file->name, file->digest);
    return file->digest.content;
}

const char *task_draft(const Task *task, int operand) {
    for (int other = A; other < OPERANDS; other++) {
        if (task->drafts[other] && task->saves[other] == task->saves[operand]) {
            return task->drafts[other];
        }
    }
    return NULL;
}

bool task_has_replaced_input(const Task *task) {
    bool has = false;
    for (int number = 0; number < INPUT_FILES; number++) {
        has |= task_input_is_replaced(task, number);
    }
    return has;
}

void task_find_version(Task *task) {
    task->version = task->recipe;
    task->run = task->standing->request_hash;
    for (int number = 0; number < INPUT_FILES; number++) {
        const File *file = task->reads[number];
        const Task *producer = task->producers[number];
        if (file) {
            const int64_t read = (int64_t)(producer ? producer->version : file->origin);
            task->version = number < OPERANDS ? hash_number(task->version, read) : task->version;
            task->run = hash_number(task->run, read);
            /* As with make, touching an input has its cases timed again. */
            task->run = file->last_saver ? task->run : hash_file_age(task->run, file->name);
        }
    }
}

Outcome chain_start(const Chain *chain, Task *task, bool is_recorded) {
    for (int operand = A; operand < OPERANDS; operand++) {
        const File *file = task->saves[operand];
        if (task->replaces_input[operand] && file->failed_user) {
            return FAILURE(BAD_INPUT,
                           "not run: it would overwrite %s, which case %d needs once it is mended",
                           file->name, (int)(file->failed_user - chain->tasks) + 1);
        }
    }
    for (int number = 0; number < INPUT_FILES; number++) {
        File *file = task->reads[number];
        if (file && file->failed_saver) {
            return FAILURE(BAD_INPUT, "not run: it reads %s, which case %d has failed to save",
                           file->name, (int)(file->failed_saver - chain->tasks) + 1);
        }
        if (file && is_recorded && !task->producers[number]) {
            file->origin = file_content(file);
        }
    }
    task_find_version(task);
    return SUCCESS;
}

static void note_failure(File *file, const Task *task) {
    if (file && !file->failed_user) {
        file->failed_user = task;
    }
}

void chain_finish(Task *task, bool has_succeeded) {
    for (int number = 0; number < INPUT_FILES && !has_succeeded; number++) {
        note_failure(task->reads[number], task);
        note_failure(number < OPERANDS ? task->saves[number] : NULL, task);
    }
    for (int operand = A; operand < OPERANDS; operand++) {
        if (task->saves[operand]) {
            task->saves[operand]->failed_saver = has_succeeded ? NULL : task;
        }
    }
}

static void add_hash(cJSON *object, const char *name, uint64_t hash) {
    char text[CASE_ID_BYTES];
    snprintf(text, sizeof text, "%016" PRIx64, hash);
    cJSON_AddStringToObject(object, name, text);
}

cJSON *chain_versions(Chain *chain, const Task *task, const Job *job) {
    cJSON *versions = cJSON_CreateObject();
    add_hash(versions, "request", task->standing->request_hash);
    if (!job) {
        return versions;
    }
    add_hash(versions, "recipe", task->recipe);
    add_hash(versions, "run", task->run);
    add_hash(versions, "saved", task->version);
    for (int operand = A; operand < OPERANDS; operand++) {
        if (!job->matrices[operand].save) {
            continue;
        }
        cJSON *saved = cJSON_AddObjectToObject(versions, (char[]){operand_letter(operand), '\0'});
        File *file = chain_file(chain, job->matrices[operand].save);
        const char *draft = task_draft(task, operand);
        file->digest = digest_file(draft ? draft : file->name, (FileDigest){0});
        add_hash(saved, "content", file->digest.content);
        if (!draft) { /* renaming will change a draft's */
            add_hash(saved, "stamp", file->digest.stamp);
        }
        if (file_is_updated(file)) {
            add_hash(saved, "origin", file->origin);
        }
    }
    return versions;
}
