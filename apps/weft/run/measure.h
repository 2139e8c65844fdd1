/* Timing Weft and its contenders in turns. */
#pragma once

#include "run/case.h"
#include "run/result.h"

/* Collective. Fills in the times, this rank's counters and, if asked, its events. Leaves Weft's
 * whole result in the case's C. */
Outcome measure(const Case *run, const Contenders *contenders, bool observes, Result *result);
