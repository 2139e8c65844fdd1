/* How the ranks that need one panel lie on the nodes, and the cheapest way to serve them. */
#pragma once

#include "context/machine.h"
#include "layout/redistribution.h"

/* Over how many rows or columns of a grid a node reaches. */
int node_span(const Machine *machine, const Grid *grid, int direction);

/* How many values a digit takes among `span` neighbours. */
double values_within(int span, Digit digit);

/* Of the ranks that need a panel in the same round. */
typedef struct {
    double ranks;
    double neighbours; /* on one node; 1 if they cannot relay */
    bool can_relay;
} Sharing;

Sharing sharing_find(const Redistribution *redistribution, const Machine *machine);

/* What a rank's link carries, on average over its node. `busiest` is what one rank would send
 * without relays, and `missing` what one receives. */
double sharing_carry(const Sharing *sharing, const Machine *machine, double busiest, double missing,
                     Spread *spread);
