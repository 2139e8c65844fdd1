/* Block-sparse matrices of ones whose patterns any rank can work out, for tests that count. */
#pragma once

#include "support/expect.h"
#include "weft.h"

/* Square float64 blocks with cyclic owners. A block is there if all of the rules allow it. */
typedef struct {
    int rows, columns, size; /* blocks, and elements on a side of each */
    int percent;             /* of the blocks, at random */
    int column_step;         /* if above 0, only every so many columns */
    int seed;
} Pattern;

bool pattern_has(const Pattern *pattern, int row, int column);

/* Collective. Holds the pattern, or with an op of T its transpose. */
weft_sparse *pattern_create(const weft_grid *grid, const Pattern *pattern, weft_op op);
