/* A list of blocks by rising column: a row of a matrix, or of a panel. */
#pragma once

#include "layout/axis.h"

#include <stdbool.h>

typedef struct {
    int column;
    union {
        float norm; /* in a panel: see norms.h */
        /* In the C of a multiply, and meaningless outside one. */
        float norm_bound; /* the squared norm is at least this */
        int32_t mark;     /* BLOCK_UNSET, or its number among those whose sums are on a device */
    };
    char *values; /* NULL from its insertion until it is allocated */
} Block;

/* The block counts as zeros, whatever its memory holds. As a norm this would be -0. */
enum { BLOCK_UNSET = INT32_MIN };

/* For whoever is about to add to a block. True if it is unset, and must be overwritten instead. */
static inline bool block_claim(Block *block) {
    const bool is_unset = block->mark == BLOCK_UNSET;
    block->norm_bound = 0;
    return is_unset;
}

typedef struct {
    Block *blocks;
    int count, capacity;
} BlockRow;

/* The place of the first of some sorted blocks whose column is not below `column`. */
static inline int blocks_find(const Block *blocks, int count, int64_t column) {
    int low = 0;
    while (count > 0) {
        const int half = count / 2;
        const bool is_before = blocks[low + half].column < column;
        low += is_before ? half + 1 : 0;
        count = is_before ? count - half - 1 : half;
    }
    return low;
}

/* The places of those that lie in a range of columns. */
static inline Range blocks_in(const Block *blocks, int count, Range columns) {
    Range places = {0, count};
    if (count > 0 && blocks[count - 1].column >= columns.end) {
        places.end = blocks_find(blocks, count, columns.end);
    }
    if (count > 0 && blocks->column < columns.begin) {
        places.begin = blocks_find(blocks, count, columns.begin);
    }
    return places;
}

/* Sorts blocks that are a few rising runs. `spare` is as long as they are. */
void blocks_merge_runs(Block *blocks, int count, Block *spare);

/* Makes room for `more` blocks, in a row that never has more than `most`. False without memory. */
bool row_reserve(BlockRow *row, int more, int most);

/* Finds the blocks at some rising columns, or NULL, and returns how many are missing. `found` may
 * be NULL. The pointers hold until the row next grows. */
int row_locate(const BlockRow *row, const int *columns, int count, Block **found);

/* Inserts the `missing` ones, for which there must be room, as unset and without memory. Returns
 * the place of the first of the columns. */
int row_insert(BlockRow *row, const int *columns, int count, int missing, Block **found);

/* ---- Single blocks, in any order ----
 *
 * Inserting far from the end of a long row would take quadratic time. Such a block is appended
 * instead, and found by a hash table until the rows are next needed in order. */

typedef struct {
    struct UnsortedEntry *table;
    int64_t capacity, count;
} UnsortedBlocks;

/* The block of row number `row` at a column, wherever it stands; NULL if there is none. */
Block *rows_find(const BlockRow *rows, const UnsortedBlocks *unsorted, int row, int column);

/* Gives the place for a block that the row lacks but has room for. NULL without memory. */
Block *rows_insert(BlockRow *rows, UnsortedBlocks *unsorted, int row, int column);

/* Sorts the rows that have unsorted blocks, and frees the table. */
void rows_sort(BlockRow *rows, UnsortedBlocks *unsorted);
