/* What is known of each case of a run, on the first rank. */
#pragma once

#include "job/identity.h"
#include "report/ranking.h"

typedef struct {
    Times times;
    double rate;
    bool is_inconclusive; /* its verification */
    double rival_seconds; /* see contenders_rival */
} Score;

typedef struct {
    const Job *job;
    char case_id[CASE_ID_BYTES];
    bool is_done;    /* in this run or, with --resume, an earlier one */
    bool is_retried; /* an earlier run recorded it, and it must run again */
    Outcome outcome;
    Score score;

    Job *request; /* on every rank, of a case that reads files: its job before they were seen */
} Standing;
