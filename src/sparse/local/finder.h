/* Finding a row's products with the tile, for the processor and for devices alike. */
#pragma once

#include "sparse/local/work.h"

/* Some of a row's products with the tile. */
typedef struct {
    int row;
    Range a;            /* places in A's panel */
    int b_skip, b_most; /* each meets only so many blocks of its row of the tile, after some */
} RowPart;

static inline RowPart whole_part(int row, Range a) {
    return (RowPart){row, a, 0, INT32_MAX};
}

/* The products that some blocks of A have with the tile, before the filter. */
int64_t finder_most_products(const Work *work, Range a);

/* Goes from one part of a row's blocks up to place `a_end` to the next, and gives the products that
 * it may have: at most a batch, and 0 at the end. Start with a whole part of no blocks. */
int finder_next_part(const Work *work, RowPart *part, int64_t a_end);

/* A part's products, by rising column. Each list has room for all that it may have, and one more
 * run. */
typedef struct {
    PairList list;
    PairRun *runs;
    int count; /* of runs. One more marks their end. */
} FoundPairs;

/* Filters and lists a part's products, and has the symbolic phase find their blocks of C. The part
 * must reach no more columns than a batch. */
void finder_find(Work *work, const ThreadLists *scratch, const RowPart *part, FoundPairs *found);
