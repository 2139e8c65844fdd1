/* Which setting wins each problem, and which one is best over all of them. */
#pragma once

#include "report/subject.h"
#include "report/times.h"

typedef struct {
    Subject subject;
    Times times;
    int number;       /* of the case, from 0 */
    char figure[100]; /* its time, as it is printed */
} Trial;

typedef struct {
    const Trial *trials; /* of one problem, the fastest first */
    int count;
    int first_number;
} Contest;

/* A setting that was tried on every problem. Its time is the geometric mean over the winners'. */
typedef struct {
    const char *setting;
    Times times;
    int number; /* of one of its cases, which orders equal times */
} Overall;

typedef struct {
    Contest *contests; /* in the order of their first cases */
    int count, trial_count;
    Overall *settings; /* the best first; none if there was no choice to make */
    int setting_count;
} Ranking;

/* Sorts the trials, which it then points into. */
Ranking ranking_make(Trial *trials, int count);
void ranking_free(const Ranking *ranking);

/* Sorts the trials, and makes a ranking for each set of swept keys. */
typedef void RankingVisitor(const Ranking *ranking, void *user);
void rankings_visit(Trial *trials, int count, RankingVisitor *visit, void *user);

/* The trial of one of the ranking's settings. */
const Trial *contest_trial(const Contest *contest, const Overall *overall);

void trials_free(Trial *trials, int count);
