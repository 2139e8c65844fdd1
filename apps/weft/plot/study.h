/* A report's good cases, sorted into studies: the cases of one sweep, which share their charts. */
#pragma once

#include "contenders/contenders.h"
#include "report/ranking.h"

/* From the median, the slowest and the fastest repeat. NaN if it was not measured. */
typedef struct {
    double median, low, high;
} Rate;

enum { COMPUTE, COPY, WAIT, SHARES };
enum { WEFT, CONTENDERS = 1 + MOST_CONTENDERS };

typedef struct {
    double seconds[SHARES];
} RankTime;

typedef struct {
    Subject subject;
    Times standing; /* by which it is ranked: as a final confirmed it, or else as it ran */
    uint64_t case_id;
    bool is_disturbed;
    char *label;    /* what tells it from the other cases of its study */
    cJSON *setting; /* the swept keys, with their values as texts */
    double seconds, ranks;
    double record; /* its number in a CSV report */
    Rate rates[CONTENDERS];
    RankTime *times;
    int time_count;
} Point;

typedef struct {
    char *title;
    const char *unit;
    Point *points; /* by problem, and then the fastest first */
    int count;
    char *conditions; /* the environment that its cases share */
} Study;

typedef struct {
    Study *studies;
    int count;
    char *contenders[CONTENDERS]; /* Weft, and then the contenders */
    int contender_count;
    cJSON *failures; /* messages */
    HashIndex finals;
} Studies;

/* Free them whatever the outcome. */
Outcome studies_read(const char *path, Studies *studies);
void studies_free(Studies *studies);

/* The place after the last point with the same problem as that at `start`. */
int study_problem_end(const Study *study, int start);

/* The first point with the most work, of those that are not taken; -1 if there is none. */
int study_largest(const Study *study, const bool *is_taken);

/* The values that an axis takes in a study, in order. An axis is a swept key, or several that
 * change together. */
typedef struct {
    char *key;
    char **texts;
    int count;
    bool is_numeric, is_setting;
    int *of_point;
} Levels;

Levels levels_find(const Study *study, const char *key);
void levels_free(const Levels *levels);

/* One axis of two, which it frees. */
Levels levels_join(const Study *study, const Levels *first, const Levels *second);

/* For a study of only these points. */
Levels levels_select(const Levels *levels, const int *points, int count);

/* How many combinations of the two occur. */
int levels_count_pairs(const Study *study, const Levels *first, const Levels *second);
