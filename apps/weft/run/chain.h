/* A job file as a build: which case reads which version of which file. All on the first rank.
 *
 * A file that the job reads before any case saves it is a source, and its version is its content.
 * The version of what a case saves is a hash of the case's recipe and of the versions that it read.
 * It leaves out ranks and layouts, so a file that is made again is the same version, whatever its
 * rounding. */
#pragma once

#include "run/digest.h"
#include "run/standing.h"

typedef struct Task Task;

typedef struct {
    char *name;        /* with links resolved */
    FileDigest digest; /* as last seen */
    bool is_read, is_source;
    uint64_t origin; /* a source's version */
    Task *last_saver;

    const Task *failed_saver; /* in this run: the last case to save it, if that failed */
    const Task *failed_user;  /* likewise the first to read or save it */

    const struct Saved *history; /* for --resume: what the report says of it, the latest first */
    const Task *first_to_run;    /* of the cases that save it */
} File;

/* A case, and the files that it uses. */
struct Task {
    Standing *standing;
    File *reads[INPUT_FILES], *saves[OPERANDS];
    Task *producers[INPUT_FILES];   /* NULL where it reads a source */
    Task *earlier_savers[OPERANDS]; /* of an HDF5 file, whose other datasets its save keeps */
    bool replaces_input[OPERANDS];  /* the file is one that this case or an earlier one reads */
    char *drafts[OPERANDS];         /* where such a save waits for the case's record */

    uint64_t recipe;
    uint64_t version; /* of what it saves */
    uint64_t run;     /* what it measures: its request, and all that it reads */

    const struct PastCase *record; /* while --resume chooses: the one that says it is done */
    bool has_failed;               /* in an earlier run */
};

typedef struct {
    Task *tasks; /* one for each case */
    int count;
    void *files; /* a tree, by name */
} Chain;

/* A source that the job overwrites. Its first version cannot be made again. */
static inline bool file_is_updated(const File *file) {
    return file->is_source && file->last_saver;
}

/* Whether this case or a later one overwrites what it reads. */
static inline bool task_input_is_replaced(const Task *task, int number) {
    return task->reads[number] && task->reads[number]->last_saver != task->producers[number];
}

/* Of the file that an operand is saved to, which may hold another operand too; or NULL. */
const char *task_draft(const Task *task, int operand);

bool task_has_replaced_input(const Task *task);

/* Takes normalised jobs. A name with {case} is a file of its own, which no case reads. */
Chain chain_make(Standing *standings, int count);
void chain_free(Chain *chain);

/* Adds the file if it is new. */
File *chain_file(Chain *chain, const char *path);

/* Reads the file if it has changed since it was last seen. See digests_agree. */
uint64_t file_content(File *file);

/* Sets `version` and `run`, from those of its producers and the origins of its sources. */
void task_find_version(Task *task);

/* Before a case runs. Fails if an earlier one has failed to make a file that it reads, or will need
 * one that it overwrites. With `is_recorded`, finds its version. */
Outcome chain_start(const Chain *chain, Task *task, bool is_recorded);

/* After a case. */
void chain_finish(Task *task, bool has_succeeded);

/* For a record. `job` is resolved, and NULL unless the case has succeeded. See digests_agree. */
cJSON *chain_versions(Chain *chain, const Task *task, const Job *job);
