#include "run/chain.h"

#include "job/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct FileUse {
    char *name;
    Standing *standing;
    bool saves; /* or else reads, which a case does first */

    /* On a file's first use: the case that saved it last, by the report. */
    bool has_author;
    char author[CASE_ID_BYTES]; /* empty if its result was wrong */
};

static int compare_uses(const void *a, const void *b) {
    const FileUse *first = a;
    const FileUse *second = b;
    const int order = strcmp(first->name, second->name);
    if (order != 0 || first->standing == second->standing) {
        return order != 0 ? order : first->saves - second->saves;
    }
    return first->standing < second->standing ? -1 : 1;
}

static void add_use(Chain *chain, Standing *standing, const char *path, bool saves) {
    if (path) {
        chain->uses = grow(chain->uses, chain->count, sizeof(FileUse));
        chain->uses[chain->count++] =
            (FileUse){.name = file_true_name(path), .standing = standing, .saves = saves};
    }
}

Chain chain_find(Standing *standings, int count) {
    Chain chain = {0};
    for (Standing *standing = standings; standing < standings + count; standing++) {
        for (int number = 0; number < INPUT_FILES; number++) {
            add_use(&chain, standing, input_file(standing->job, number), false);
        }
        for (int operand = A; operand < OPERANDS; operand++) {
            add_use(&chain, standing, standing->job->matrices[operand].save, true);
        }
    }
    if (chain.count > 0) {
        qsort(chain.uses, (size_t)chain.count, sizeof(FileUse), compare_uses);
    }
    return chain;
}

void chain_free(Chain *chain) {
    for (int i = 0; i < chain->count; i++) {
        free(chain->uses[i].name);
    }
    free(chain->uses);
}

/* NULL if no case uses the file. */
static FileUse *first_use(const Chain *chain, const char *path) {
    char *name = file_true_name(path);
    int low = 0;
    for (int high = chain->count; low < high;) {
        const int middle = low + (high - low) / 2;
        const bool is_before = strcmp(chain->uses[middle].name, name) < 0;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    const bool is_used = low < chain->count && strcmp(chain->uses[low].name, name) == 0;
    free(name);
    return is_used ? &chain->uses[low] : NULL;
}

void chain_note_record(Chain *chain, const cJSON *fields) {
    static const char *const keys[] = {"job.a.save", "job.b.save", "job.c.save"};
    const char *status = field_text(fields, "status");
    for (int operand = A; operand < OPERANDS && strcmp(status, "error") != 0; operand++) {
        const char *path = field_text(fields, keys[operand]);
        FileUse *first = *path ? first_use(chain, path) : NULL;
        if (first) {
            first->has_author = true;
            snprintf(first->author, sizeof first->author, "%s",
                     strcmp(status, "ok") == 0 ? field_text(fields, "case_id") : "");
        }
    }
}

static bool undo(Standing *standing) {
    const bool was_done = standing->is_done;
    standing->is_done = false;
    standing->is_retried |= was_done;
    return was_done;
}

/* The file must hold what the latest saver gave it, whenever a case reads it and at the end. */
static bool undo_if_overwritten(const FileUse *first, const FileUse *saver) {
    return saver && first->has_author && strcmp(first->author, saver->standing->case_id) != 0 &&
           undo(saver->standing);
}

/* Goes through the uses of one file. True if it undid any case. */
static bool undo_by_file(const FileUse *first, const FileUse *end) {
    bool changes = false;
    const FileUse *saver = NULL;
    for (const FileUse *use = first; use < end; use++) {
        if (saver && !saver->standing->is_done) {
            changes |= undo(use->standing);
        }
        if (use->saves) {
            saver = use;
        } else if (!use->standing->is_done) {
            changes |= undo_if_overwritten(first, saver);
        }
    }
    return undo_if_overwritten(first, saver) || changes;
}

void chain_undo_stale(const Chain *chain) {
    for (bool changes = true; changes;) {
        changes = false;
        for (int first = 0, end = 0; first < chain->count; first = end) {
            while (end < chain->count && !strcmp(chain->uses[end].name, chain->uses[first].name)) {
                end++;
            }
            changes |= undo_by_file(&chain->uses[first], &chain->uses[end]);
        }
    }
}

static bool are_one_file(const char *first, const char *second) {
    char *names[] = {file_true_name(first), file_true_name(second)};
    const bool are_equal = strcmp(names[0], names[1]) == 0;
    free(names[0]);
    free(names[1]);
    return are_equal;
}

bool chain_feeds(const Job *saver, const Job *reader) {
    for (int operand = A; operand < OPERANDS; operand++) {
        const char *saved = saver->matrices[operand].save;
        for (int number = 0; saved && number < INPUT_FILES; number++) {
            if (input_file(reader, number) && are_one_file(saved, input_file(reader, number))) {
                return true;
            }
        }
    }
    return false;
}
