/* Moves a matrix to or from the order of a file that lists every element.
 *
 * That is done a round at a time. In a round each rank has one long stretch of the file, in rank
 * order, and the stretches together are a distributed matrix like any other. */
#pragma once

#include "sparse/exchange/delivery.h"

/* Reads or writes `count` values, the first of which is the file's element number `first`. Every
 * rank is called once a round, perhaps with no values, so it may be collective. */
typedef weft_status StretchAccess(void *user, void *values, int64_t first, int64_t count);

typedef struct {
    AnyMatrix matrix;
    bool by_rows; /* the file's order, as C has it */
    int64_t most; /* values in a stretch */
    bool writes;
    StretchAccess *access;
    void *user;
} Stretches;

/* Collective. */
weft_status stretches_run(const Stretches *stretches);
