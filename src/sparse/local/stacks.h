/* Gustavson's algorithm on the processor: C(i, :) += sum_k A(i, k) B(k, :), a row at a time. What
 * the finder lists goes to the back end in stacks. */
#pragma once

#include "sparse/local/finder.h"

/* A thread's stack, which holds the products of one row after another. */
typedef struct {
    Work *work;
    const ThreadLists *scratch;
    int products, groups;
    bool ends_sums;
    int64_t flops; /* of all that was added */
} OpenStack;

/* Adds and counts a row's runs, whose products are already in the stack's list. */
void stack_add(OpenStack *stack, int row, const PairRun *runs, int count);

/* Multiplies what was added. */
void stack_flush(OpenStack *stack);

/* Whether stacks of such blocks are as fast as regions even in a full matrix. */
bool stacks_rival_blas(const Work *work);

/* Into how many slabs of k and strips of columns B is cut, so that a tile stays in cache. */
typedef struct {
    int slabs, strips;
} TileCounts;

TileCounts stacks_choose_tiles(const Work *work);

/* Multiplies some rows of A with B, tile by tile, but for what a region has taken. */
void stacks_multiply(Work *work, Range rows, TileCounts tiles);
