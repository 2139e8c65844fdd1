/* Timing Weft and its contenders in turns. */
#pragma once

#include "run/result.h"
#include "run/watch.h"

/* Collective. Fills in the times, this rank's counters and, if asked, its events. Leaves Weft's
 * whole result in the case's C. */
Outcome measure(const Case *run, const Contenders *contenders, Watch *watch, bool observes,
                Result *result);
