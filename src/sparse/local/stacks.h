/* The numeric phase on the processor: what the finder lists goes to the back end in stacks. */
#pragma once

#include "sparse/local/finder.h"

/* A thread's stack, which holds the products of one row after another. */
typedef struct {
    Work *work;
    const Scratch *scratch;
    int products, groups;
    int64_t flops; /* of all that was added */
} OpenStack;

/* Adds and counts what was found in a row, for which the batch must have room. */
void stack_add(OpenStack *stack, int row, const Found *found, Block *const *blocks);

/* Multiplies what was added. */
void stack_flush(OpenStack *stack);

/* Multiplies some rows of A with the tile's blocks of k, but for the merged ones. Returns the
 * flops. */
int64_t stacks_multiply(Work *work, Range rows, Range k_blocks);
