/* A batch's runs in bins, each of which becomes a stack: one for each common shape, and a mixed one
 * for the rest. Within a bin they keep the order of their rows. */
#pragma once

#include "sparse/local/offload_state.h"

enum { MIXED = 0, BINS = MOST_UNIFORM_SHAPES + 1 };

/* A row's part of the batch's lists. */
typedef struct {
    int most;  /* products that it may have */
    int first; /* of its products, and of its runs, which are no more */
    int runs;
} RowShare;

typedef struct {
    ProductRun *runs;
    int count, shapes;
    int64_t flops;
} Bin;

/* Sorts the runs that these rows have in the offload's list. False if memory ran out. */
bool bins_fill(Offload *offload, const RowShare *rows, int row_count, Bin bins[BINS]);

/* Adds the products of a bin that was last filled to the counts of the device. */
void bins_count(const Offload *offload, const Bin bins[BINS], int bin);
