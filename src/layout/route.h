/* Who sends what to whom when data goes from one distribution to another.
 *
 * The data is cut into legs, so that buffers stay bounded. A sender and its receiver work out the
 * same parcel from the same route, each alone, so no sizes or indices ever travel. */
#pragma once

#include "layout/distribution.h"
#include "layout/overlap.h"

typedef struct {
    Distribution sides[2]; /* by Side; dimension d of one meets dimension d of the other */
    Side cut[2];           /* per dimension, the side whose local indices are cut into windows */
    int64_t tile[2];       /* and the local indices in a window */
    bool sums; /* sources with the same part all send; else they are copies, one sends */
    /* A multiply's panel also depends on the dimension that it lacks: a rank with no share of that
     * one neither needs nor yields the panel. Unused if `gate.axis.parts` is 0. */
    Dimension gate;
    Side gated;
} Route;

typedef struct {
    int64_t windows[2];
    int turn;
    int64_t gate_threshold; /* ranks with no more indices of the gate than this sit the leg out */
} Leg;

/* The product of two overlaps, between this rank and a peer. The peer may be the rank itself. */
typedef struct {
    int peer;
    int content; /* below the number of parcels in its list; equal for the same elements */
    int order;   /* by which the list is sorted */
    Overlap overlaps[2];
} Parcel;

static inline int64_t parcel_elements(const Parcel *parcel) {
    return parcel->overlaps[ROWS].count * parcel->overlaps[COLUMNS].count;
}

/* The two axes of a dimension, by Side. */
void route_axes(const Route *route, int dimension, Axis axes[2]);

/* Where the copy of a replicated source that serves a rank lies, in the directions in which there
 * are copies. It is the rank's own if it has one; ranks outside the grid spread over them. */
void route_server(const Route *route, int receiver, int seat[DIRECTIONS]);

/* Lists what `rank` sends (as SOURCE) or receives (as TARGET), and returns how many. A sender
 * starts with the rank after itself, so that no rank is everyone's first target. A receiver goes
 * the opposite way round, starting with itself, but takes sums in rank order: that keeps the
 * copies of a replicated matrix identical. `parcels` has room for `ranks`, `scratch` for twice.
 * The time follows the number of parcels and the sides of the grid, not the number of ranks. */
int route_parcels(const Route *route, const Leg *leg, Side side, int rank, int ranks,
                  Parcel *parcels, Overlap *scratch);

/* The rank's parcel to itself alone, in constant time. False if there is none. */
bool route_own_parcel(const Route *route, const Leg *leg, int rank, Parcel *parcel);

/* Of one dimension, how many parts of the side that is cut meet one part of the other dimension in
 * a leg, and how many ranks have each of them then. */
typedef struct {
    int parts, ranks_each;
} Crowd;

Crowd route_crowd(const Route *route, int dimension);

/* A bound, for any rank and leg, on the elements it sends (equal parcels once) or receives. */
int64_t route_most_elements(const Route *route, Side side);
