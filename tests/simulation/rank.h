/* What the modelled work needs from a simulator. cluster/ and simgrid_rank.c each provide it. */
#pragma once

#include <stdint.h>

/* Lets the calling rank's simulated time pass. */
void rank_spend(double seconds);

/* Addresses for elements that nothing reads or writes. They are never given back. The first page
 * is real memory, since a workspace starts with its token. */
void *rank_reserve(int64_t bytes);
