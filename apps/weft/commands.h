/* What main chooses among. */
#pragma once

#include "options.h"

/* Collective. Checks all the cases, then runs them in order, and prints every failure. */
Outcome run_jobs(const Options *options);

/* MPI must be running, since files are looked at through the library. */
Outcome plan_jobs(const Options *options);

/* Becomes the program, with the drop-ins preloaded, and so returns only after a failure. */
Outcome exec_program(const Options *options);

/* These two need no MPI. A page is one file of HTML that needs nothing else. */
Outcome compare_reports(const Options *options);
Outcome plot(const Words *reports, const char *page_path);
