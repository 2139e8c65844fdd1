/* The indices that a part of one axis shares with a part of another.
 *
 * With equal blocks distributed over P and Q parts, block g is in fine class g mod lcm(P, Q), a
 * class has one owner on each axis, and an overlap is a class. With unequal blocks mb and nb the
 * pattern is ragged but still repeats, every lcm(P mb, Q nb) indices. So an overlap is counted from
 * one period and its runs are generated as they are needed: nothing is stored per block. */
#pragma once

#include "base/run.h"
#include "layout/axis.h"

typedef enum { SOURCE, TARGET } Side;

typedef struct {
    int parts[2]; /* by Side, like the axes that go with it */
    Range range;  /* only these global indices take part */
    int64_t count;
} Overlap;

Overlap overlap_make(const Axis axes[2], int source_part, int target_part, Range range);

/* How many of its indices lie in a range. */
int64_t overlap_count_in(const Axis axes[2], const Overlap *overlap, Range range);

/* Its next indices from `index` on that are consecutive. The range is empty if none is before
 * `end`, and then starts there. */
Range overlap_next(const Axis axes[2], const Overlap *overlap, int64_t index, int64_t end);

/* The local number, on one side, of the first index if they are all consecutive there; else -1. */
int64_t overlap_consecutive_from(const Axis axes[2], const Overlap *overlap, Side side);

/* How one side stores an overlap. */
typedef struct {
    bool packed;    /* without gaps, from 0: a message */
    int64_t origin; /* otherwise the local number of the first stored index */
} Numbering;

typedef struct {
    const Axis *axes;
    const Overlap *overlap;
    Numbering numberings[2];
    int64_t starts[2];      /* of a side on which the overlap has no gaps; else -1 */
    Range blocks[2];        /* the block that each side has reached */
    int64_t block_local[2]; /* and the local number of its first index */
    int64_t done;
} RunWalk;

RunWalk run_walk_start(const Axis axes[2], const Overlap *overlap, Numbering source,
                       Numbering target);

/* Fills the list with up to `capacity` further runs. False when none was left. */
bool run_walk_next(RunWalk *walk, RunList *list, int capacity);
