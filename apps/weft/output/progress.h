/* A sweep's progress bar, on the first rank. */
#pragma once

#include "run/standing.h"

typedef struct {
    int count, done;
    double start, work_done, work_left;
    bool has_bar;
} Progress;

Progress progress_start(const Standing *standings, int count, bool wants_bar);

/* The bar is shown while a case runs, and hidden before anything else is printed. */
void progress_show(const Progress *progress);
void progress_hide(const Progress *progress);
void progress_count(Progress *progress, const Job *job, bool has_run);
