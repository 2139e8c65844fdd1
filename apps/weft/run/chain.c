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

static void add_link(Chain *chain, Link *link) {
    const Job *job = link->standing->request;
    link->recipe = job_hash_recipe(job);
    for (int number = 0; number < INPUT_FILES; number++) {
        if (input_file(job, number)) {
            File *file = link->reads[number] = chain_file(chain, input_file(job, number));
            link->producers[number] = file->last_saver;
            file->is_source |= !file->last_saver;
            file->is_read = true;
        }
    }
    for (int operand = A; operand < OPERANDS; operand++) {
        const char *path = job->matrices[operand].save;
        if (path && !strstr(path, CASE_PLACEHOLDER)) {
            File *file = link->saves[operand] = chain_file(chain, path);
            link->replaces_input[operand] = file->is_read;
            file->last_saver = link;
        }
    }
}

Chain chain_make(Standing *standings, int count) {
    Chain chain = {allocate((size_t)count, sizeof(Link)), count, NULL};
    for (int index = 0; index < count; index++) {
        chain.links[index].standing = &standings[index];
        if (standings[index].request) {
            add_link(&chain, &chain.links[index]);
        }
    }
    return chain;
}

void chain_free(Chain *chain) {
    tdestroy(chain->files, free_file);
    free(chain->links);
}

uint64_t file_content(File *file) {
    file->digest = digest_file(file->name, file->digest);
    return file->digest.content;
}

bool link_has_replaced_input(const Link *link) {
    bool has = false;
    for (int number = 0; number < INPUT_FILES; number++) {
        has |= link_input_is_replaced(link, number);
    }
    return has;
}

void link_find_version(Link *link) {
    link->version = link->recipe;
    link->run = link->standing->request_hash;
    for (int number = 0; number < INPUT_FILES; number++) {
        const File *file = link->reads[number];
        const Link *producer = link->producers[number];
        if (file) {
            const int64_t read = (int64_t)(producer ? producer->version : file->origin);
            link->version = number < OPERANDS ? hash_number(link->version, read) : link->version;
            link->run = hash_number(link->run, read);
            /* As with make, touching an input has its cases timed again. */
            link->run = file->last_saver ? link->run : hash_file_age(link->run, file->name);
        }
    }
}

Outcome chain_start(const Chain *chain, Link *link, bool is_recorded) {
    for (int operand = A; operand < OPERANDS; operand++) {
        const File *file = link->saves[operand];
        if (link->replaces_input[operand] && file->failed_user) {
            return FAILURE(BAD_INPUT,
                           "not run: it would overwrite %s, which case %d needs once it is mended",
                           file->name, (int)(file->failed_user - chain->links) + 1);
        }
    }
    for (int number = 0; number < INPUT_FILES; number++) {
        File *file = link->reads[number];
        if (file && file->failed_saver) {
            return FAILURE(BAD_INPUT, "not run: it reads %s, which case %d has failed to save",
                           file->name, (int)(file->failed_saver - chain->links) + 1);
        }
        if (file && is_recorded && !link->producers[number]) {
            file->origin = file_content(file);
        }
    }
    link_find_version(link);
    return SUCCESS;
}

static void note_failure(File *file, const Link *link) {
    if (file && !file->failed_user) {
        file->failed_user = link;
    }
}

void chain_finish(Link *link, bool has_succeeded) {
    for (int number = 0; number < INPUT_FILES && !has_succeeded; number++) {
        note_failure(link->reads[number], link);
        note_failure(number < OPERANDS ? link->saves[number] : NULL, link);
    }
    for (int operand = A; operand < OPERANDS; operand++) {
        if (link->saves[operand]) {
            link->saves[operand]->failed_saver = has_succeeded ? NULL : link;
        }
    }
}

static void add_hash(cJSON *object, const char *name, uint64_t hash) {
    char text[CASE_ID_BYTES];
    snprintf(text, sizeof text, "%016" PRIx64, hash);
    cJSON_AddStringToObject(object, name, text);
}

cJSON *chain_versions(Chain *chain, const Link *link, const Job *job) {
    cJSON *versions = cJSON_CreateObject();
    add_hash(versions, "request", link->standing->request_hash);
    if (!job) {
        return versions;
    }
    add_hash(versions, "recipe", link->recipe);
    add_hash(versions, "run", link->run);
    add_hash(versions, "saved", link->version);
    for (int operand = A; operand < OPERANDS; operand++) {
        if (!job->matrices[operand].save) {
            continue;
        }
        cJSON *saved = cJSON_AddObjectToObject(versions, (char[]){operand_letter(operand), '\0'});
        File *file = chain_file(chain, job->matrices[operand].save);
        const char *draft = link->drafts[operand];
        file->digest = digest_file(draft ? draft : file->name, (Digest){0});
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
