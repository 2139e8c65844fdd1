#pragma once

#include "options.h"

/* weft plan. MPI must be running, since files are looked at through the library. */
Outcome plan_jobs(const Options *options);
