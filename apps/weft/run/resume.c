#include "run/resume.h"

#include "output/environment.h"
#include "run/chain.h"
#include "run/saves.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    Standing *standing;
    int spare; /* on the first case of an identity: ok records that matched no case's name */
    int next;  /* likewise: the cases before this place are all done */
    Score spare_score;
} Slot;

typedef struct {
    Slot *slots; /* by identity, and then in the job's order */
    int count;
    Chain chain;
    char *rival_field;
    const char *path;
    int kept;
} Index;

static int compare_slots(const void *a, const void *b) {
    const Standing *first = ((const Slot *)a)->standing;
    const Standing *second = ((const Slot *)b)->standing;
    const int order = strcmp(first->case_id, second->case_id);
    return order != 0 ? order : (first > second) - (first < second);
}

static bool has_identity(const Index *index, int place, const char *case_id) {
    return place < index->count && strcmp(index->slots[place].standing->case_id, case_id) == 0;
}

static int first_place(const Index *index, const char *case_id) {
    int low = 0;
    for (int high = index->count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (strcmp(index->slots[middle].standing->case_id, case_id) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static Score score_in(const Index *index, const cJSON *fields) {
    const bool is_inconclusive = cJSON_IsFalse(field(fields, "verify.conclusive")) ||
                                 strcasecmp(field_text(fields, "verify.conclusive"), "false") == 0;
    return (Score){times_in(fields), field_rate(fields), is_inconclusive,
                   field_number(fields, index->rival_field)};
}

static void mark_done(Standing *standing, Score score) {
    standing->is_done = true;
    standing->score = score;
}

/* Cases that differ only in their names share an identity, and each needs a record of its own. */
static bool record_stays(const cJSON *fields, void *user) {
    Index *index = user;
    chain_note_record(&index->chain, fields);
    const char *case_id = field_text(fields, "case_id");
    const int first = first_place(index, case_id);
    if (!has_identity(index, first, case_id)) {
        return true;
    }
    Slot *head = &index->slots[first];
    if (strcmp(field_text(fields, "status"), "ok") != 0 || saves_are_missing(head->standing->job)) {
        head->standing->is_retried = true;
        return false;
    }
    environment_check(index->path, fields, head->standing->job);
    for (int place = first + head->next; has_identity(index, place, case_id); place++) {
        Standing *standing = index->slots[place].standing;
        if (!standing->is_done && !strcmp(standing->job->name, field_text(fields, "job.name"))) {
            mark_done(standing, score_in(index, fields));
            head->next += place == first + head->next;
            return true;
        }
    }
    head->spare++;
    head->spare_score = score_in(index, fields);
    return true;
}

/* A case that was only renamed has not changed. */
static void use_spare_records(const Index *index) {
    for (int first = 0; first < index->count; first++) {
        Slot *head = &index->slots[first];
        for (int place = first;
             head->spare > 0 && has_identity(index, place, head->standing->case_id); place++) {
            if (!index->slots[place].standing->is_done) {
                mark_done(index->slots[place].standing, head->spare_score);
                head->spare--;
            }
        }
    }
}

/* The library writes to NAME.NUMBER.part, and renames that when it is whole. */
static void remove_drafts(const char *path) {
    char *escaped = allocate(2 * strlen(path) + 1, 1);
    for (char *next = escaped; *path; path++) {
        if (strchr("*?[\\", *path)) {
            *next++ = '\\';
        }
        *next++ = *path;
    }
    char *pattern = format_text("%s.[0-9]*.part", escaped);
    glob_t drafts;
    const bool found = glob(pattern, GLOB_NOSORT, NULL, &drafts) == 0;
    for (size_t i = 0; found && i < drafts.gl_pathc; i++) {
        unlink(drafts.gl_pathv[i]);
    }
    globfree(&drafts);
    free(pattern);
    free(escaped);
}

/* A killed run was at the first case without a record, or retrying one before that. */
static void remove_last_drafts(const Standing *standings, int count) {
    for (const Standing *standing = standings; standing < standings + count; standing++) {
        for (int operand = A; operand < OPERANDS && !standing->is_done; operand++) {
            if (standing->job->matrices[operand].save) {
                remove_drafts(standing->job->matrices[operand].save);
            }
        }
        if (!standing->is_done && !standing->is_retried) {
            return;
        }
    }
}

/* The second report follows the first. */
static bool copy_stays(const cJSON *fields, void *user) {
    Index *index = user;
    const char *case_id = field_text(fields, "case_id");
    const int first = first_place(index, case_id);
    if (!has_identity(index, first, case_id)) {
        return true;
    }
    const bool stays =
        index->slots[first].standing->is_done && strcmp(field_text(fields, "status"), "ok") == 0;
    index->kept += stays;
    return stays;
}

static Outcome open_copy(Report *report, const char *path, Index *index) {
    CHECK(report_open(report, path, copy_stays, index));
    int done = 0;
    for (int i = 0; i < index->count; i++) {
        done += index->slots[i].standing->is_done;
    }
    if (index->kept < done) {
        warn("%s: it lacks %d of the cases that %s holds, which do not run again", path,
             done - index->kept, index->path);
    }
    return SUCCESS;
}

Outcome resume_reports(Report *reports, const Words *paths, Standing *standings, int count,
                       const Contenders *contenders) {
    const int rival = contenders_rival(contenders);
    Index index = {allocate((size_t)count, sizeof(Slot)), count, chain_find(standings, count),
                   format_text("against.%s.median", rival < 0 ? "" : contenders->list[rival].name),
                   .path = paths->items[0]};
    for (int i = 0; i < count; i++) {
        index.slots[i].standing = &standings[i];
    }
    qsort(index.slots, (size_t)count, sizeof(Slot), compare_slots);
    Outcome outcome = report_open(reports, index.path, record_stays, &index);
    use_spare_records(&index);
    chain_undo_stale(&index.chain);
    if (outcome == SUCCESS) {
        remove_last_drafts(standings, count);
        outcome = paths->count > 1 ? open_copy(&reports[1], paths->items[1], &index) : SUCCESS;
    }
    chain_free(&index.chain);
    free(index.rival_field);
    free(index.slots);
    return outcome;
}
