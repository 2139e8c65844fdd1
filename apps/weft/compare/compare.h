#pragma once

#include "options.h"

/* weft compare. It needs no MPI. */
Outcome compare_reports(const Options *options);
