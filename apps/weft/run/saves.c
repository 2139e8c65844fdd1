#include "run/saves.h"

#include "base/file_lock.h"
#include "job/files.h"
#include "job/identity.h"
#include "outcome.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static Outcome check_save(const Job *job, int operand) {
    const char *path = job->matrices[operand].save;
    CHECK(from_library(weft_file_check_name(path)));
    if (file_has_ending(path, ".mat")) {
        return FAILURE(BAD_INPUT, "%s: a .mat file can only be read; save as .h5", path);
    }
    char *name = file_true_name(path);
    int twin = -1;
    for (int other = A; other < operand; other++) {
        char *other_name =
            job->matrices[other].save ? file_true_name(job->matrices[other].save) : NULL;
        twin =
            other_name && strcmp(other_name, name) == 0 &&
                    !datasets_differ(path, &job->matrices[other].keys, &job->matrices[operand].keys)
                ? other
                : twin;
        free(other_name);
    }
    free(name);
    if (twin >= 0) {
        return FAILURE(BAD_INPUT, "%s is also \"%c.save\"", path, operand_letter(twin));
    }
    char *copy = format_text("%s", path);
    const int error = access(dirname(copy), W_OK | X_OK) == 0 ? 0 : errno;
    free(copy);
    return error ? FAILURE(NO_RESOURCE, "%s: cannot write it: %s", path, strerror(error)) : SUCCESS;
}

static const char *const save_keys[] = {"\"a.save\"", "\"b.save\"", "\"c.save\""};

static const char *with_identity(const char *path, const char *case_id, cJSON *kept) {
    TextBuffer buffer;
    FILE *stream = text_buffer_open(&buffer);
    for (const char *place = NULL; (place = strstr(path, CASE_PLACEHOLDER));
         path = place + strlen(CASE_PLACEHOLDER)) {
        fprintf(stream, "%.*s%s", (int)(place - path), path, case_id);
    }
    fputs(path, stream);
    char *text = text_buffer_close(&buffer);
    cJSON *name = cJSON_CreateString(text);
    free(text);
    cJSON_AddItemToArray(kept, name);
    return name->valuestring;
}

static Outcome prepare_save(Job *job, int operand, const char *case_id, cJSON *kept) {
    const char **path = &job->matrices[operand].save;
    if (job->setting && !strstr(*path, CASE_PLACEHOLDER)) {
        return FAILURE(BAD_INPUT,
                       "%s: in a sweep the name must contain " CASE_PLACEHOLDER
                       ", so that each case gets a file of its own",
                       *path);
    }
    char shared_id[CASE_ID_BYTES];
    memcpy(shared_id, case_id, sizeof shared_id);
    MPI_Bcast(shared_id, sizeof shared_id, MPI_CHAR, 0, MPI_COMM_WORLD);
    *path = with_identity(*path, shared_id, kept);
    return agree(MPI_COMM_WORLD, is_first_rank() ? check_save(job, operand) : SUCCESS);
}

Outcome saves_prepare(Job *job, const char *case_id, cJSON *kept) {
    for (int operand = A; operand < OPERANDS; operand++) {
        if (job->matrices[operand].save) {
            CHECK(at(save_keys[operand], prepare_save(job, operand, case_id, kept)));
        }
    }
    return SUCCESS;
}

/* The part of a name that gives its format. */
static const char *ending_of(const char *path) {
    return file_has_ending(path, ".mtx.gz") ? path + strlen(path) - strlen(".mtx.gz")
                                            : strrchr(path, '.');
}

/* c.failed.npy, or else c.failed-2.npy and so on. */
static void name_wrong_result(const char *path, char name[PATH_MAX]) {
    const int stem = (int)(ending_of(path) - path);
    snprintf(name, PATH_MAX, "%.*s.failed%s", stem, path, path + stem);
    for (int number = 2; access(name, F_OK) == 0; number++) {
        snprintf(name, PATH_MAX, "%.*s.failed-%d%s", stem, path, number, path + stem);
    }
}

/* Of the HDF5 files that have drafts. Until a draft takes a file's place, no other run may add a
 * dataset to that. */
static FileLock locks[OPERANDS];

/* It starts as an empty file, to which the library then does as it would to the one that is to be
 * replaced: it passes the permissions on, and syncs the new contents to the disk. An HDF5 file
 * starts as a second name of the old one, whose other datasets the library keeps. */
static Outcome start_draft(const char *path, Task *task, int operand, char name[PATH_MAX]) {
    const char *destination = task->saves[operand]->name;
    snprintf(name, PATH_MAX, "%s.%ld.part%s", destination, (long)getpid(), ending_of(path));
    if (task_draft(task, operand)) {
        return SUCCESS;
    }
    task->drafts[operand] = format_text("%s", name);
    sweeper_watch(name);
    if (file_is_hdf5(path)) {
        if (!file_lock(&locks[operand], destination)) {
            return FAILURE(NO_RESOURCE, "%s: cannot lock it: %s", path, strerror(errno));
        }
        unlink(name);
        return link(destination, name) == 0 ? SUCCESS
                                            : FAILURE(NO_RESOURCE,
                                                      "%s: cannot write it, since the job reads it "
                                                      "too and a hard link fails: %s",
                                                      path, strerror(errno));
    }
    struct stat facts = {.st_mode = 0666};
    stat(destination, &facts);
    close(open(name, O_WRONLY | O_CREAT | O_CLOEXEC, facts.st_mode & 0777));
    return SUCCESS;
}

static Outcome save(const Case *run, Task *task, int operand, bool is_wrong) {
    const JobMatrix *matrix = &run->job->matrices[operand];
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s", matrix->save);
    Outcome outcome = SUCCESS;
    if (task && is_wrong) {
        name_wrong_result(matrix->save, name);
    } else if (task && task->replaces_input[operand]) {
        outcome = start_draft(matrix->save, task, operand, name);
    }
    CHECK(is_wrong ? SUCCESS : at(save_keys[operand], agree(run->ranks, outcome)));
    if (task) {
        sweeper_watch_save(name);
    }
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, run->ranks);
    const unsigned flags = file_flags(&matrix->keys);
    const char *place = file_with_dataset(name, &matrix->keys);
    const weft_status status =
        job_is_sparse(run->job)
            ? weft_sparse_save_as(sparse_saved(&run->sparse, operand), place, flags)
            : weft_matrix_save_as(run->matrices[operand].whole, place, flags);
    if (!is_wrong) {
        return at(save_keys[operand], from_library(status));
    }
    failure_describe("%s; %c is %s %s", failure_message(), 'A' + operand,
                     status == WEFT_OK ? "saved as" : "not saved:",
                     status == WEFT_OK ? name : weft_error_message());
    return SUCCESS;
}

Outcome saves_write(const Case *run, Task *task, bool is_wrong) {
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(run->job->matrices[operand].save ? save(run, task, operand, is_wrong) : SUCCESS);
    }
    return SUCCESS;
}

Outcome saves_commit(Task *task, bool keeps) {
    Outcome outcome = SUCCESS;
    for (int operand = A; operand < OPERANDS; operand++) {
        char *draft = task->drafts[operand];
        if (draft && keeps && outcome == SUCCESS &&
            rename(draft, task->saves[operand]->name) != 0) {
            outcome = FAILURE(NO_RESOURCE, "%s: %s: cannot write it: %s", save_keys[operand],
                              task->saves[operand]->name, strerror(errno));
        }
        if (draft) {
            unlink(draft);
        }
        file_unlock(&locks[operand]);
        free(draft);
        task->drafts[operand] = NULL;
    }
    sweeper_forget();
    return outcome;
}

/* The library writes to NAME.NUMBER.part, and a draft is NAME.NUMBER.part.ENDING. */
static void remove_drafts(const char *path) {
    char *name = file_true_name(path);
    FileLock lock = {0};
    if (file_is_hdf5(path)) { /* another run may be saving to it */
        file_lock(&lock, name);
    }
    char *escaped = allocate(2 * strlen(name) + 1, 1);
    for (char *from = name, *to = escaped; *from; *to++ = *from++) {
        if (strchr("*?[\\", *from)) {
            *to++ = '\\';
        }
    }
    for (int is_draft = 0; is_draft <= 1; is_draft++) {
        char *pattern = format_text("%s.[0-9]*.part%s", escaped, is_draft ? ending_of(path) : "");
        glob_t found;
        const bool has_any = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;
        for (size_t i = 0; has_any && i < found.gl_pathc; i++) {
            unlink(found.gl_pathv[i]);
        }
        globfree(&found);
        free(pattern);
    }
    file_unlock(&lock);
    free(escaped);
    free(name);
}

void saves_remove_drafts(const Job *job) {
    for (int operand = A; operand < OPERANDS; operand++) {
        if (job->matrices[operand].save) {
            remove_drafts(job->matrices[operand].save);
        }
    }
}
