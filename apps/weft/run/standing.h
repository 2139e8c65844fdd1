/* What is known of each case of a run, on the first rank. */
#pragma once

#include "job/identity.h"

typedef struct {
    const Job *job;
    char case_id[CASE_ID_BYTES];
    bool is_done;    /* in this run or, with --resume, an earlier one */
    bool is_retried; /* an earlier run recorded its failure */
    Outcome outcome;
    double seconds, rate;
} Standing;
