/* The signals with which a queue announces its time limit. */
#pragma once

#include "outcome.h"

/* From now on, SIGTERM and SIGUSR1 only ask for a stop. */
void stop_catch_signals(void);

/* Collective. STOPPED if any of the ranks was asked. */
Outcome stop_check(MPI_Comm ranks);
