/* weft plot: a report as one HTML page that needs nothing else. Nothing here calls MPI. */
#pragma once

#include "outcome.h"

Outcome plot(const char *report_path, const char *page_path);
