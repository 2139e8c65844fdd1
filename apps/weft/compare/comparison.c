#include "compare/comparison.h"

#include "hash.h"
#include "job/values.h"
#include "outcome.h"
#include "report/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SCATTER 0.04

static void note_fact(cJSON *environment, const char *name, const cJSON *value) {
    enum { MOST_FACTS = 64, MOST_VALUES = 8 };
    cJSON *values = field(environment, name);
    if (!values && cJSON_GetArraySize(environment) == MOST_FACTS) {
        return;
    }
    values = values ? values : cJSON_AddArrayToObject(environment, name);
    double count = 0;
    const bool is_count =
        (!strcmp(name, "threads") || !strcmp(name, "ranks")) && read_number(value, &count);
    char *text = is_count ? format_text("%.0f", count) : json_text(value);
    const cJSON *known = values->child;
    while (known && strcmp(known->valuestring, text) != 0) {
        known = known->next;
    }
    if (!known && cJSON_GetArraySize(values) < MOST_VALUES) {
        cJSON_AddItemToArray(values, cJSON_CreateString(text));
    }
    free(text);
}

static void note_conditions(ComparedReport *side, const cJSON *fields) {
    for (const cJSON *value = fields->child; value; value = value->next) {
        const char *name = after(value->string, "environment.");
        if (name || strcmp(value->string, "job.ranks") == 0) {
            note_fact(side->environment, name ? name : "ranks", value);
        }
    }
    const char *date = field_text(fields, "date");
    for (int last = 0; last < 2 && *date; last++) {
        if (!*side->dates[last] || (strcmp(date, side->dates[last]) > 0) == last) {
            snprintf(side->dates[last], sizeof *side->dates, "%s", date);
        }
    }
}

static void add_case(const cJSON *fields, void *user) {
    ComparedReport *side = user;
    const char *name = field_text(fields, "job.name");
    const Subject subject = subject_of(fields);
    const char *setting = strcmp(subject.setting, name) == 0 ? "" : subject.setting;
    Timed timed = {format_text("%s: %s%s%s", name, subject.problem, *setting ? ", " : "", setting),
                   .times = times_in(fields)};
    timed.is_ok = strcmp(field_text(fields, "status"), "ok") == 0 && timed.times.median > 0;
    timed.processor = hash_text(HASH_START, field_text(fields, "environment.cpu"));
    timed.keys[BY_ID] = hash_text(HASH_START, field_text(fields, "case_id"));
    timed.keys[BY_ID_AND_NAME] = hash_text(timed.keys[BY_ID], name);
    timed.keys[BY_SUBJECT] = hash_text(hash_text(HASH_START, subject.problem), setting);
    timed.keys[BY_NAME_AND_SUBJECT] = hash_text(timed.keys[BY_SUBJECT], name);
    subject_free(&subject);
    side->cases = grow(side->cases, side->count, sizeof timed);
    side->cases[side->count++] = timed;
    if (timed.is_ok) {
        note_conditions(side, fields);
    }
}

typedef struct {
    uint64_t key;
    Timed *timed;
} Candidate;

static int by_key(const void *a, const void *b) {
    const Candidate *first = a;
    const Candidate *second = b;
    return first->key != second->key ? (first->key > second->key ? 1 : -1)
                                     : (first->timed > second->timed ? 1 : -1);
}

/* The cases that have no partner yet, in the order of a key. */
static Candidate *candidates_of(const ComparedReport *side, int likeness, int *count) {
    Candidate *candidates = allocate((size_t)side->count, sizeof *candidates);
    *count = 0;
    for (Timed *timed = side->cases; timed < side->cases + side->count; timed++) {
        if (!timed->partner && !timed->is_superseded) {
            candidates[(*count)++] = (Candidate){timed->keys[likeness], timed};
        }
    }
    qsort(candidates, (size_t)*count, sizeof *candidates, by_key);
    return candidates;
}

static Outcome read_side(ComparedReport *side) {
    CHECK(records_read(side->path, true, add_case, side));
    int count = 0;
    Candidate *candidates = candidates_of(side, BY_ID_AND_NAME, &count);
    for (int i = 0; i + 1 < count; i++) {
        candidates[i].timed->is_superseded = candidates[i].key == candidates[i + 1].key;
        side->superseded += candidates[i].timed->is_superseded;
    }
    free(candidates);
    return SUCCESS;
}

static int run_length(const Candidate *candidates, int start, int count, uint64_t key) {
    int end = start;
    while (end < count && candidates[end].key == key) {
        end++;
    }
    return end - start;
}

/* Pairs the cases whose key no other one of their report has. */
static void match(const Comparison *comparison, int likeness) {
    int counts[2];
    Candidate *first = candidates_of(&comparison->before, likeness, &counts[0]);
    Candidate *second = candidates_of(&comparison->after, likeness, &counts[1]);
    for (int i = 0, j = 0; i < counts[0] && j < counts[1];) {
        const uint64_t key = first[i].key < second[j].key ? first[i].key : second[j].key;
        const int lengths[] = {run_length(first, i, counts[0], key),
                               run_length(second, j, counts[1], key)};
        if (lengths[0] == 1 && lengths[1] == 1) {
            first[i].timed->partner = second[j].timed;
            second[j].timed->partner = first[i].timed;
        }
        i += lengths[0];
        j += lengths[1];
    }
    free(first);
    free(second);
}

static double machine_ratio(const Timed *before) {
    const Times *first = &before->times;
    const Times *later = &before->partner->times;
    return before->processor == before->partner->processor && first->cores == later->cores &&
                   first->probe > 0 && later->probe > 0
               ? later->probe / first->probe
               : 1;
}

/* Work that waits for memory follows the probe only in part, so the times must differ too. */
static Change change_of(const Timed *before, double least_error, int pairs) {
    const Times *first = &before->times;
    const Times *later = &before->partner->times;
    const double error = fmax(hypot(first->error, later->error), least_error);
    const double own = own_ratio_of(before);
    const bool is_plain =
        ratio_is_significant(ratio_of(before), 0, 1) && (own > 1) == (ratio_of(before) > 1);
    return is_plain && ratio_is_significant(own, error, pairs) ? (own > 1 ? SLOWER : FASTER)
           : first->is_disturbed || later->is_disturbed ||
                   fabs(log(before->machine)) > log(TOLERATED_PROBE)
               ? DISTURBED
           : first->is_repeated && later->is_repeated ? WITHIN_SCATTER
                                                      : SCATTER_UNKNOWN;
}

/* How the ratios scatter among themselves shows how well this machine repeats a time. More than
 * MOST_SCATTER is taken for real changes, which would otherwise hide each other. */
static void judge_pairs(Comparison *comparison) {
    enum { ENOUGH_PAIRS = 8 };
    const ComparedReport *before = &comparison->before;
    double *ratios = allocate((size_t)before->count, sizeof *ratios);
    double sum = 0;
    for (Timed *timed = before->cases; timed < before->cases + before->count; timed++) {
        if (is_timed_twice(timed)) {
            timed->machine = machine_ratio(timed);
            ratios[comparison->pairs++] = own_ratio_of(timed);
            sum += log(ratio_of(timed));
        }
    }
    const int pairs = comparison->pairs;
    comparison->mean = exp(sum / fmax(pairs, 1));
    const double scatter =
        pairs < ENOUGH_PAIRS ? 0 : fmin(log_scatter(ratios, pairs), MOST_SCATTER);
    for (Timed *timed = before->cases; timed < before->cases + before->count; timed++) {
        if (is_timed_twice(timed)) {
            timed->change = change_of(timed, scatter, pairs);
            comparison->changes[timed->change]++;
        }
    }
    free(ratios);
}

Outcome comparison_make(const char *before, const char *after, Comparison *comparison) {
    *comparison = (Comparison){.before = {before, .environment = cJSON_CreateObject()},
                               .after = {after, .environment = cJSON_CreateObject()}};
    CHECK(read_side(&comparison->before));
    CHECK(read_side(&comparison->after));
    for (int likeness = 0; likeness < LIKENESSES; likeness++) {
        match(comparison, likeness);
    }
    judge_pairs(comparison);
    return SUCCESS;
}

void comparison_free(const Comparison *comparison) {
    for (int number = 0; number < 2; number++) {
        const ComparedReport *side = number == 0 ? &comparison->before : &comparison->after;
        for (int i = 0; i < side->count; i++) {
            free(side->cases[i].label);
        }
        free(side->cases);
        cJSON_Delete(side->environment);
    }
}

const char *change_name(Change change) {
    return (const char *[]){"slower", "faster", "within scatter", "timed once",
                            "disturbed"}[change];
}

static int by_text(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static cJSON *joined(const cJSON *values, const char *name) {
    const char **texts = allocate((size_t)cJSON_GetArraySize(values), sizeof *texts);
    size_t count = 0;
    for (const cJSON *value = values ? values->child : NULL; value; value = value->next) {
        texts[count++] = value->valuestring;
    }
    qsort(texts, count, sizeof *texts, by_text);
    TextBuffer buffer;
    fputs(count > 0                     ? ""
          : strcmp(name, "device") == 0 ? "none"
                                        : "not recorded",
          text_buffer_open(&buffer));
    for (size_t i = 0; i < count; i++) {
        fprintf(buffer.stream, "%s%s", i > 0 ? " | " : "", texts[i]);
    }
    char *text = text_buffer_close(&buffer);
    cJSON *result = cJSON_CreateString(text);
    free(text);
    free(texts);
    return result;
}

cJSON *comparison_differences(const Comparison *comparison) {
    const cJSON *sides[] = {comparison->before.environment, comparison->after.environment};
    cJSON *differences = cJSON_CreateObject();
    for (int side = 0; side < 2; side++) {
        for (const cJSON *fact = sides[side]->child; fact; fact = fact->next) {
            cJSON *texts = cJSON_CreateArray();
            cJSON_AddItemToArray(texts, joined(field(sides[0], fact->string), fact->string));
            cJSON_AddItemToArray(texts, joined(field(sides[1], fact->string), fact->string));
            if (field(differences, fact->string) ||
                cJSON_Compare(texts->child, texts->child->next, true)) {
                cJSON_Delete(texts);
            } else {
                json_add(differences, fact->string, texts);
            }
        }
    }
    return differences;
}

char *comparison_summary(const Comparison *comparison) {
    if (comparison->pairs == 0) {
        return format_text("No case was timed in both reports.");
    }
    const int *changes = comparison->changes;
    TextBuffer buffer;
    fprintf(text_buffer_open(&buffer),
            "The geometric mean of %d ratio%s is %.3f. Beyond their scatter, %d are slower and %d "
            "faster.",
            comparison->pairs, comparison->pairs == 1 ? "" : "s", comparison->mean, changes[SLOWER],
            changes[FASTER]);
    if (changes[SCATTER_UNKNOWN] + changes[DISTURBED] > 0) {
        fprintf(buffer.stream,
                " Only a large change would show in the %d that were timed once or disturbed.",
                changes[SCATTER_UNKNOWN] + changes[DISTURBED]);
    }
    return text_buffer_close(&buffer);
}

const char *why_unpaired(const Timed *timed) {
    return timed->is_superseded ? NULL
           : !timed->is_ok      ? "Failed in"
           : !timed->partner    ? "Only in"
                                : NULL;
}
