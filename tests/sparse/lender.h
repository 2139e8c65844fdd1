/* A caller that keeps a matrix's blocks in memory of its own, and moves them when it gets more. */
#pragma once

#include "model.h"

typedef struct {
    const Model *model;
    void *blocks[MOST_BLOCKS][MOST_BLOCKS];
    bool was_announced[MOST_BLOCKS][MOST_BLOCKS];
    int calls;
} Lender;

/* Takes over the blocks that the rank has. */
Lender *lender_create(const Model *model);

/* Collective. The matrix keeps its values, in Weft's memory. */
void lender_free(Lender *lender, weft_context *context);

/* A weft_provider, whose `user` is the lender. It leaves every fifth block to Weft. */
weft_status lender_provide(weft_sparse *c, int64_t count, const int *rows, const int *columns,
                           void *user);

/* The blocks lie where they were lent, and all others were announced. */
void lender_check(const Lender *lender);
