/* Two reports, case by case. Nothing here calls MPI. */
#pragma once

#include "outcome.h"
#include "report/subject.h"
#include "report/times.h"

/* Ways in which two records can be of one case, the surest first. */
enum { BY_ID_AND_NAME, BY_ID, BY_NAME_AND_SUBJECT, BY_SUBJECT, LIKENESSES };

typedef enum { SLOWER, FASTER, WITHIN_SCATTER, SCATTER_UNKNOWN, DISTURBED, CHANGES } Change;

typedef struct Timed {
    char *label;
    uint64_t keys[LIKENESSES];
    Times times;
    bool is_ok, is_superseded; /* by a later record of the same case */
    struct Timed *partner;
    uint64_t processor; /* a hash */

    /* Of a case of the first report that is timed twice. */
    double machine; /* the probe's later time over its earlier one; 1 if that is not known */
    Change change;
} Timed;

typedef struct {
    const char *path;
    Timed *cases;
    int count, superseded;
    cJSON *environment; /* for each fact, an array of the values that it takes */
    char dates[2][32];  /* the first and the last; empty if it has none */
} ComparedReport;

typedef struct {
    ComparedReport before, after;
    int pairs, changes[CHANGES]; /* of the cases that are ok in both */
    double mean;                 /* the geometric one of their ratios */
} Comparison;

/* Free it whatever the outcome. */
Outcome comparison_make(const char *before, const char *after, Comparison *comparison);
void comparison_free(const Comparison *comparison);

/* These take a case of the first report. */
static inline bool is_timed_twice(const Timed *before) {
    return before->is_ok && before->partner && before->partner->is_ok;
}

static inline double ratio_of(const Timed *before) {
    return before->partner->times.median / before->times.median;
}

/* What the machine's own speed does not explain. */
static inline double own_ratio_of(const Timed *before) {
    return ratio_of(before) / before->machine;
}

const char *change_name(Change change);

/* Each fact that differs, with an array of two texts. */
cJSON *comparison_differences(const Comparison *comparison);

/* One line. The caller frees it. */
char *comparison_summary(const Comparison *comparison);

/* Of a case that has no ratio, such as "only in"; NULL for any other. */
const char *why_unpaired(const Timed *timed);
