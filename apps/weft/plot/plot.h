/* weft plot: reports as one HTML page that needs nothing else. Nothing here calls MPI. */
#pragma once

#include "options.h"

Outcome plot(const Words *reports, const char *page_path);
