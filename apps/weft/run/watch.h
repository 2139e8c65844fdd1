/* Whether the machine is disturbed while a case is timed. There are two signs: the kernel makes a
 * thread wait for its core, or a short fixed probe runs slowly, as when the clock is throttled or
 * another guest of the host shares the core. */
#pragma once

#include "run/case.h"

typedef struct {
    /* On the first rank. Disturbed calls may take `patience` and as long again as all else. */
    double start, patience, lost_seconds;

    double last_look, last_probe;
    double usual_probe;
    int64_t busy_cores; /* for which that holds, since fewer cores run at a higher clock */
} Watch;

typedef struct {
    double disturbance; /* the factor by which the worst rank was slowed; 0 if all was quiet */
    double probe;       /* its seconds on the slowest rank */
    bool is_worth_repeating;
} Finding;

/* Collective on the whole run. Reads WEFT_PATIENCE. */
Outcome watch_open(Watch *watch);

/* Before a case's first timed call. */
void watch_begin(Watch *watch, const Case *run);

/* Collective on the case's ranks. Judges the time since the last look. */
Finding watch_check(Watch *watch, const Case *run);
