/* Which setting wins each problem, and which one is best over all of them. */
#pragma once

#include "report/subject.h"

/* A case's time. With a single timed call, its scatter is unknown. */
typedef struct {
    double median, fastest, slowest;
    bool is_repeated;
} Times;

Times times_in(const cJSON *fields);

/* Whether the ranges of two cases' repeats are known, and overlap. */
static inline bool times_are_within_noise(const Times *a, const Times *b) {
    return a->is_repeated && b->is_repeated && a->fastest <= b->slowest && b->fastest <= a->slowest;
}

typedef struct {
    Subject subject;
    Times times;
    int number;      /* of the case, from 0 */
    char figure[80]; /* its time, as it is printed */
} Trial;

typedef struct {
    const Trial *trials; /* of one problem, the fastest first */
    int count;
    int first_number;
    const Trial *advised;
} Contest;

/* A setting that was tried on every problem. Its times are geometric means, over the winners'. */
typedef struct {
    const char *setting; /* NULL if there is none */
    Times times;
    int number; /* of one of its cases, for ties */
} Overall;

typedef struct {
    Contest *contests; /* in the order of their first cases */
    int count;
    Overall best, second;
} Ranking;

/* Sorts the trials, which it then points into. The caller frees the contests. */
Ranking ranking_make(Trial *trials, int count);

/* A few sentences, or NULL if there was no choice to make. The caller frees them. */
char *ranking_advice(const Ranking *ranking, bool is_measured);

/* How much longer than the winner's the advised setting takes, in percent. */
double contest_loss(const Contest *contest);

/* The setting that the winner cannot be told from, or NULL. */
const char *contest_tie(const Contest *contest);
