/* Every rank's traffic along a route, over all its legs, without going through them. The time
 * follows the ranks and the blocks along each dimension. */
#pragma once

#include "layout/route.h"

/* Doubles, since a plan may be absurd; they are exact up to 2^53. */
typedef struct {
    double sent, received; /* elements */
    double messages;       /* sent */
} Traffic;

/* The most blocks and windows along a dimension that a census goes through. */
#define CENSUS_MOST_PIECES ((int64_t)1 << 28)

bool census_is_feasible(const Route *route);

/* Adds to each rank's traffic. A rank of the gated side takes each leg `rounds[part]` times, by its
 * part of the gate; without a gate `rounds` is NULL. False if memory ran out. */
bool census_take(const Route *route, const double *rounds, int ranks, Traffic *traffic);
