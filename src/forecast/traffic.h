/* Every rank's traffic along a redistribution, over all its rounds, without going through them. The
 * time follows the ranks and the blocks along each dimension, and for broadcasts the pairs of a
 * sender and a node. */
#pragma once

#include "layout/redistribution.h"
#include "weft.h"

/* Doubles, since a plan may be absurd; they are exact up to 2^53. */
typedef struct {
    double sent, received; /* elements */
    double messages;       /* sent */
} Traffic;

/* Adds to each rank's traffic. A rank of the masked side takes each round `repeats[part]` times, by
 * its part of the mask; without a mask `repeats` is NULL. It refuses what would take too long. */
weft_status traffic_count(const Redistribution *redistribution, const double *repeats, int ranks,
                          Nodes nodes, Traffic *traffic);
