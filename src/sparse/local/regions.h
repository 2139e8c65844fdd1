/* Well-filled regions, multiplied by large BLAS calls.
 *
 * For a band of A's rows and a strip of B's columns, a block of k is merged if its column of A and
 * its row of B are nearly full and the filter passes every one of its products. The merged blocks
 * of k are copied into plain matrices, with zeros for absent blocks. Only blocks of C that a real
 * product reaches are made, and only real products count as flops, so no result shows the choice.
 */
#pragma once

#include "sparse/local/symbolic.h"

typedef struct {
    int64_t height, width; /* of its blocks in the band and in the strip */
    float least_norm;      /* of those in the strip */
    int offset;            /* in the plain matrices */
} KBlockFill;

typedef struct {
    int blocks, width;
} KindShare;

typedef struct {
    int edge,
        depth;    /* the most rows and columns of a region, and blocks of k in a call; 0 for none */
    int handicap; /* the block size at which stacks have half of BLAS's speed */
    char *a, *b, *c;
    KBlockFill *fills;
    KindShare *shares; /* by block of k, then by the kind of B's columns */
    int *row_offsets, *column_offsets;
} Regions;

void regions_lay_out(Regions *regions, const SparseSchedule *schedule, Bump *bump,
                     int64_t most_k_blocks);

/* How many elements wide the step's bands and strips should be; 0 if it has no dense structure. */
int regions_choose_edge(const Regions *regions, const Work *work);

typedef struct {
    Regions *regions;
    Work *work;
    Range band, strip;
    int height, width;
    bool trusts_bounds; /* on the blocks' norms */
    bool has_rest;      /* of products, for the stacks */
} Region;

/* Marks the blocks of k that are worth merging. False if there are none. */
bool region_choose(Region *region);

/* The merged blocks of k of one BLAS call. */
typedef struct {
    Range k_blocks;
    int depth;
    int64_t padding; /* multiply-adds on filled-in zeros */
} RegionCall;

/* Takes as many from `first` on as fit, and gives them their offsets. The depth is 0 at the end. */
RegionCall region_plan_call(const Region *region, int64_t first);

/* Counts a row's merged products, and finds or makes the blocks of C that they reach, as
 * symbolic_admit does. Returns how many they are. */
int region_admit_row(const Region *region, const Scratch *scratch, int row, bool is_on_device);
