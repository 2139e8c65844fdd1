/* One dimension of a block-cyclic layout: indices distributed in blocks to a ring of parts. A part
 * numbers its own indices from 0, in their global order. Every function takes constant time. */
#pragma once

#include "base/integers.h"

#include <stdbool.h>

enum { ROWS, COLUMNS, LAYERS, DIRECTIONS };

typedef struct {
    int64_t extent;
    int64_t first; /* size of the first block */
    int64_t block; /* size of the others */
    int source;    /* the part that holds the first block */
    int parts;
} Axis;

/* The indices from `begin` up to, and without, `end`. */
typedef struct {
    int64_t begin, end;
} Range;

static inline int64_t range_length(Range range) {
    return range.end - range.begin;
}

/* If it is empty, it still begins inside the first, or at its end. */
static inline Range range_intersection(Range first, Range second) {
    const int64_t begin = smaller(larger(first.begin, second.begin), first.end);
    return (Range){begin, larger(smaller(first.end, second.end), begin)};
}

/* Blocks are cut down to the extent, so that axes that distribute alike compare equal. */
Axis axis_make(int64_t extent, int64_t first, int64_t block, int source, int parts);

/* One block for each part. */
Axis axis_blocked(int64_t extent, int parts);

/* The `extent` indices from `offset` on, numbered from 0. */
Axis axis_slice(const Axis *axis, int64_t offset, int64_t extent);

/* The same blocks joined in groups of `group`, and distributed over other `parts`. A part's number
 * is then a digit of its blocks' former owners, if group * parts divides their number. */
Axis axis_grouped(const Axis *axis, int group, int parts);

/* The distance between two blocks of a part. */
static inline int64_t axis_cycle(const Axis *axis) {
    return axis->block * axis->parts;
}

int axis_owner(const Axis *axis, int64_t index);

/* How many of the indices below `index` the part owns: the local number of `index`, if its own. */
int64_t axis_count_below(const Axis *axis, int part, int64_t index);

int64_t axis_count_in(const Axis *axis, int part, Range range);

static inline int64_t axis_count(const Axis *axis, int part) {
    return axis_count_below(axis, part, axis->extent);
}

int64_t axis_largest_count(const Axis *axis);
int64_t axis_smallest_count(const Axis *axis);

/* How many parts own anything. */
int axis_busy_parts(const Axis *axis);

int64_t axis_global(const Axis *axis, int part, int64_t local);

/* The part's first block that ends after `index`. It may reach past the extent, or lie past it. */
Range axis_block_from(const Axis *axis, int part, int64_t index);

/* The global range in which the part has its local indices from window * tile, `tile` at most. */
Range axis_window(const Axis *axis, int part, int64_t tile, int64_t window);

bool axis_equal(const Axis *a, const Axis *b);

/* Whether each part of `fine` lies inside one part of `coarse`. */
bool axis_refines(const Axis *fine, const Axis *coarse);

/* A bound on what one part of `axis` owns of the same window of `active` neighbouring parts of
 * `cut`, when those are cut into windows of `tile` local indices. */
int64_t axis_most_in_windows(const Axis *axis, const Axis *cut, int64_t tile, int active);

/* The indices that a part has in a range. */
typedef struct {
    Axis axis;
    int part;
    Range range;
} Stripe;

/* Those with some local numbers. The range is as short as it can be. */
Stripe stripe_at(const Axis *axis, int part, Range local);

static inline Range stripe_local(const Stripe *stripe) {
    return (Range){axis_count_below(&stripe->axis, stripe->part, stripe->range.begin),
                   axis_count_below(&stripe->axis, stripe->part, stripe->range.end)};
}

static inline int64_t stripe_count(const Stripe *stripe) {
    return range_length(stripe_local(stripe));
}
