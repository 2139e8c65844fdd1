/* Lists of block products. */
#pragma once

#include "layout/distribution.h"

/* A product, by the places of its blocks in the panels. */
typedef struct {
    int a, b;
    int column;
    uint16_t k, k_kind;
} Pair;

/* Pairs of one shape for one block of C, by rising block of k. They end where the next run starts.
 */
typedef struct {
    int first;
    int block; /* of C, among those that the list reaches */
} PairRun;

/* A list, and as much room again. */
typedef struct {
    Pair *pairs, *spare;
} PairList;

/* Sorts by column, which lies in a range, and keeps the order within one. The two halves of the
 * list may change places. */
void pairs_sort(PairList *list, int count, Range columns);
