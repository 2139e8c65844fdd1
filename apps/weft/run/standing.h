/* What is known of each case of a run. */
#pragma once

#include "job/identity.h"
#include "report/ranking.h"

typedef struct {
    Times times;
    double rate;
    bool is_inconclusive; /* its verification */
    double rival_seconds; /* see contenders_rival */
    double setup_seconds; /* to make its matrices; 0 if an earlier run did so */
    Times confirmed;      /* by a final; its median is 0 if there was none */
} Score;

typedef struct {
    const Job *job;
    Job *request; /* if it reads or saves files: its job before they were seen */
    bool is_done; /* in this run or, with --resume, an earlier one */
    Outcome outcome;
    /* It is done, and a file that it read has been overwritten since. Its job stays unresolved. */
    bool has_lost_inputs;

    /* On the first rank only. */
    uint64_t request_hash;
    char case_id[CASE_ID_BYTES];
    Score score;
} Standing;

/* On the first rank. The cases that have a time to rank; see trials_free. */
Trial *standings_trials(const Standing *standings, int count, int *trial_count);
