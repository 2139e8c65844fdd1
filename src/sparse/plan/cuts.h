/* Choosing the windows of a block-sparse multiply. These are pure functions. */
#pragma once

#include "sparse/exchange/product.h"

/* Cuts so many live indices of each dimension into at most so many windows. */
Cuts cuts_make(const int64_t indices[3], const int64_t windows[3]);

/* A rank's bytes with some cuts, by what they follow. Others are foreseen as if blocks lay evenly.
 */
typedef struct {
    Cuts cuts;
    int shifts;
    double fixed;
    double boxes[2];  /* one slot of an input's: it has two, unless all travels in one round */
    double panels[2]; /* the rest of what follows its blocks in a step */
    double counts;    /* follows the rounds */
    double sums;      /* follows C's window */
    double lists[3];  /* follow one window each */
} Demand;

double demand_with(const Demand *demand, const Cuts *cuts);

/* What it costs to go through each operand once more, in bytes on a rank. */
typedef struct {
    int64_t indices[3];
    double inputs[2], c;
    double index_bytes[3]; /* what an index of a window costs in each step */
} Weights;

/* The cuts that repeat the least work and keep the demand within `aim`; if none does, those that
 * come nearest. They are no coarser than `coarsest`. */
Cuts cuts_choose(const Demand *demand, const Cuts *coarsest, const Weights *weights, double aim);
