/* The final of a sweep: once all cases have run, its leading settings are timed again, in turns, so
 * that a drift of the machine does not pick the winner. One case is in memory at a time. */
#pragma once

#include "run/runner.h"

/* Collective on the whole run, before its last record is written. On the first rank, confirms the
 * finalists' scores, and returns the array for that record, or NULL if there was no final. A signal
 * or a failure ends it early, and then the turns that are complete count. */
cJSON *final_run(Runner *runner);
