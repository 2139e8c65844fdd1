/* Well-filled regions, multiplied by large BLAS calls.
 *
 * A region is some rows of A and some columns of B. A block of k is taken into it if its column of
 * A and its row of B are nearly full there, and the filter passes every one of its products. Those
 * blocks are copied into plain matrices, with zeros for absent blocks. Only blocks of C that a real
 * product reaches are made, and only real products count as flops, as with stacks. */
#pragma once

#include "sparse/local/symbolic.h"

typedef struct {
    int64_t height, width; /* of its blocks in the region's rows, and in its columns */
    float least_norm;      /* of the latter */
    int offset;            /* in the plain matrices */
} KBlockFill;

enum { PLAIN_C = 2 };

typedef struct {
    int edge;             /* the most rows and columns of a region; 0 for none */
    int depth;            /* the most terms in a call */
    int half_speed_block; /* the size at which stacks have half of BLAS's speed */
    char *plain[3];       /* A, B and C */
    KBlockFill *fills;
    int *offsets[2]; /* of the region's rows and columns in the plain matrices */
} Regions;

void regions_lay_out(Regions *regions, const SparseSchedule *schedule, Bump *bump,
                     int64_t most_k_blocks);

/* How many elements wide the step's regions should be; 0 if it has no dense structure. */
int regions_choose_edge(const Regions *regions, const Work *work);

/* Multiplies the step on the processor: in regions of that edge, and what they leave by stacks. */
void regions_multiply(Regions *regions, Work *work, int edge);

/* ---- For the processor and for devices alike ---- */

typedef struct {
    Regions *regions;
    Work *work;
    Range lines[2];     /* its rows and columns, each at most a batch; the latter are the tile's */
    int extents[2];     /* the same in elements */
    bool trusts_bounds; /* on the blocks' norms */
    bool has_rest;      /* of products, for the stacks */
} Region;

/* For a region with its first three fields: marks the blocks of k that it takes. False for none. */
bool region_choose(Region *region);

/* The blocks of k of one BLAS call. Start with zeros. */
typedef struct {
    Range k_blocks;
    int depth;
    int64_t padding; /* multiply-adds on filled-in zeros */
} RegionCall;

/* Takes as many of the next as fit, and gives them their offsets. False if none is left. */
bool region_next_call(const Region *region, RegionCall *call);

static inline int region_offset(const Region *region, int d, int64_t line) {
    return region->regions->offsets[d][line - region->lines[d].begin];
}

/* Takes a panel's block, with its corner in the plain op(A) or op(B) and its size there. */
typedef void RegionVisitor(void *user, const Block *block, int row, int column, int rows,
                           int columns);

/* Visits a call's blocks of an input in some of the region's rows, or columns. It is inlined, so
 * that the visitor is too. */
static inline __attribute__((always_inline)) void region_visit(const Region *region,
                                                               const RegionCall *call, int input,
                                                               Range lines, RegionVisitor *visitor,
                                                               void *user) {
    const Work *work = region->work;
    const SparsePanel *panel = input == INPUT_A ? work->a : work->b;
    const Range rows = input == INPUT_A ? lines : call->k_blocks;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const Range places = panel_row(panel, row, input == INPUT_A ? call->k_blocks : lines);
        for (const Block *block = panel->blocks + places.begin; block < panel->blocks + places.end;
             block++) {
            const int64_t t = input == INPUT_A ? block->column : row;
            const KBlock *k_block = &work->k_blocks[t];
            const int offset = region->regions->fills[t].offset;
            if (k_block->is_in_region && input == INPUT_A) {
                visitor(user, block, region_offset(region, ROWS, row), offset, work->rows[row].size,
                        k_block->size);
            } else if (k_block->is_in_region) {
                visitor(user, block, offset, region_offset(region, COLUMNS, block->column),
                        k_block->size, work->columns[block->column].size);
            }
        }
    }
}

/* Finds or makes the blocks of C that a row reaches in the region, as symbolic_find_blocks does.
 * Returns how many they are. */
int region_find_blocks(const Region *region, const ThreadLists *scratch, int row);
