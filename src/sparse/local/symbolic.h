/* The symbolic phase: making the blocks of C that a row's products reach. Those that are missing
 * are made all at once, as unset. */
#pragma once

#include "sparse/local/masks.h"

/* Finds or makes the blocks of a row in the first `count` of the scratch's `reached` columns, which
 * rise and are at most a batch, and lists them in its `blocks`. One is NULL if C's pattern is
 * retained and lacks it, or if memory has run out. */
void symbolic_find_blocks(Work *work, const ThreadLists *scratch, int row, int count);

/* Marks a column or a key. Returns 1 if it was not marked before, and else 0. */
static inline int scratch_mark(const ThreadLists *scratch, int index) {
    const int is_new = !bits_test(scratch->marks, (uint64_t)index);
    bits_set(scratch->marks, (uint64_t)index);
    bits_set(scratch->summary, (uint64_t)index / 64);
    return is_new;
}

/* Lists the `count` marks, rising, and clears them. None is below `least`. The list needs room for
 * one more. */
void scratch_list_marks(const ThreadLists *scratch, int *list, int count, int least);

/* Lists in `reached` the columns that a row's products with the tile reach, or only those of the
 * region, and returns how many they are. */
int symbolic_reach(const Work *work, const ThreadLists *scratch, int row, bool is_region);

/* Makes all blocks that the step reaches in the rows with more than so many products. Without
 * `has_values` they get no memory. */
void symbolic_rows(Work *work, int64_t least_products, bool has_values);
