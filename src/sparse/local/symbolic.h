/* The symbolic phase: making the blocks of C that a row's products reach. Those that are missing
 * are made all at once, as unset. */
#pragma once

#include "sparse/local/work.h"

/* Finds or makes the blocks of a row in the first `count` of the scratch's `reached` columns, which
 * rise and are at most a batch, and lists them in its `blocks`. One is NULL if C's pattern is
 * retained and lacks it, or if memory has run out. */
void symbolic_find_blocks(Work *work, const ThreadLists *scratch, int row, int count);

/* Returns 1 if the column was not marked before, and else 0. */
static inline int scratch_mark(const ThreadLists *scratch, int column) {
    if (bits_test(scratch->marks, (uint64_t)column)) {
        return 0;
    }
    bits_set(scratch->marks, (uint64_t)column);
    bits_set(scratch->summary, (uint64_t)column / 64);
    return 1;
}

/* Lists the `count` marked columns in `reached`, rising, and clears their marks. None is below
 * `least`. */
void scratch_list_marks(const ThreadLists *scratch, int count, int least);

/* Makes all blocks that the step reaches in the rows with more than so many products. Without
 * `has_values` they get no memory. */
void symbolic_rows(Work *work, int64_t least_products, bool has_values);
