/* Finding a row's products with the tile, for the processor and for devices alike.
 *
 * The masks give the products block of A by block of A. A counting sort then groups them by their
 * *key*: their column, and within that the kind of their block of k. */
#pragma once

#include "sparse/local/masks.h"

/* The products that some blocks of A have with the tile, before the filter. */
int64_t finder_most_products(const Work *work, Range a);

/* What is left to find of a row. */
typedef struct {
    int row;
    Range a;      /* places in A's panel */
    int b;        /* the first of those has met the blocks of B before this place */
    bool is_flat; /* a part must have only one size of k for each kind */
} RowRest;

/* Some of a row's products, and the runs in which they will stand. */
typedef struct {
    PairLists lists;
    int room; /* of each list: at least a mask */
    int pairs, keys, runs;
    uint16_t sizes[MOST_KINDS]; /* of k, by kind */
} FoundPairs;

/* Lists the next part of a row, which ends where the room might. False if nothing is left. */
bool finder_list(const Work *work, const ThreadLists *scratch, RowRest *rest, FoundPairs *found);

/* Gives the runs their places from `first` on, and has the symbolic phase find their blocks of C.
 * Those that get none come last, and are not counted as runs. The part must reach no more columns
 * than a batch. */
void finder_make_runs(Work *work, const ThreadLists *scratch, int row, FoundPairs *found,
                      int first);

/* The place of each pair in turn. Within a run, k rises. */
static inline int finder_place(const ThreadLists *scratch, BlockPair pair) {
    return scratch->cursors[pair.key]++;
}

/* After all pairs have been placed. */
void finder_finish(const ThreadLists *scratch, const FoundPairs *found);
