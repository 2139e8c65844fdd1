#pragma once

#include "options.h"

/* Collective. Checks all the cases, then runs them in order, and prints every failure. */
Outcome run_jobs(const Options *options);
