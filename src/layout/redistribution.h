/* Who sends what to whom when data goes from one distribution to another.
 *
 * The data is cut into rounds, so that buffers stay bounded. A sender and its receiver work out the
 * same message from the same redistribution, each alone, so no sizes or indices ever travel. */
#pragma once

#include "layout/band.h"
#include "layout/broadcast.h"
#include "layout/distribution.h"

typedef struct {
    Distribution sides[2]; /* by Side; dimension d of one meets dimension d of the other */
    Side cut[2];           /* per dimension, the side whose local indices are cut into windows */
    int64_t tile[2];       /* and the local indices in a window */
    bool sums; /* sources with the same part all send; else they are copies, one sends */
    /* A multiply's panel also depends on the dimension that it lacks: a rank with no share of that
     * one neither needs nor yields the panel. Unused if `mask.axis.parts` is 0. */
    Dimension mask;
    Side masked;
    Spread spread; /* TO_EACH_RANK for sums, and for a source that has copies */
    Band band;     /* only these elements move */
} Redistribution;

typedef struct {
    int64_t windows[2];
    int shift;
    int64_t mask_threshold; /* ranks with no more indices of the mask than this sit the round out */
} Round;

/* The product of two overlaps, between this rank and a peer. The peer may be the rank itself. */
typedef struct {
    int peer;
    int content;   /* below the number of messages in its list; equal for the same elements */
    int64_t order; /* by which the list is sorted */
    Overlap overlaps[2];
    int64_t size; /* in elements: fewer than the product, if only a band moves */
} Message;

/* A message, and where its elements lie without gaps. */
typedef struct {
    const Message *message;
    char *data;
} Packed;

/* The two axes of a dimension, by Side. */
void redistribution_axes(const Redistribution *redistribution, int dimension, Axis axes[2]);

/* How many elements move in the product of two overlaps. */
double redistribution_count(const Redistribution *redistribution, const Overlap overlaps[2]);

/* Where the copy of a replicated source that serves a rank lies, in the directions in which there
 * are copies. It is the rank's own if it has one; ranks outside the grid spread over them. */
void redistribution_server(const Redistribution *redistribution, int receiver,
                           int coordinates[DIRECTIONS]);

/* Lists what `rank` sends (as SOURCE) or receives (as TARGET), and returns how many. A sender
 * starts with the rank after itself, so that no rank is everyone's first target. A receiver goes
 * the opposite way, starting with itself, but takes sums in rank order: that keeps the
 * copies of a replicated matrix identical. `messages` has room for `ranks`, `scratch` for three
 * times. The time follows the number of messages and the sides of the grid, not the number of
 * ranks. */
int redistribution_messages(const Redistribution *redistribution, const Round *round, Side side,
                            int rank, int ranks, Message *messages, Overlap *scratch);

void messages_sort(Message *messages, int count);

/* Lists the ranks that have a pair of parts on one side in a round, and returns how many. */
int redistribution_holders(const Redistribution *redistribution, const Round *round, Side side,
                           const int parts[2], int *ranks);

/* Fills in all who need a message in a round. The group must know the nodes. */
void redistribution_group(const Redistribution *redistribution, const Round *round,
                          const Message *message, BroadcastGroup *group);

/* The rank's message to itself alone, in constant time. False if there is none. Its size
 * takes no account of a band. */
bool redistribution_own_message(const Redistribution *redistribution, const Round *round, int rank,
                                Message *message);

/* Of one dimension, how many parts of the side that is cut meet one part of the other dimension in
 * a round, and how many ranks have each of them then. */
typedef struct {
    int parts, ranks_each;
} Crowd;

Crowd redistribution_crowd(const Redistribution *redistribution, int dimension);

/* A bound, for any rank and round, on the elements it sends (equal messages once) or receives. */
int64_t redistribution_most_elements(const Redistribution *redistribution, Side side);
