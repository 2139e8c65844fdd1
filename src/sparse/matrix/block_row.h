/* A list of blocks by rising column: a row of a matrix, or of a panel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int column;
    union {
        float norm; /* in a panel: see norms.h */
        /* In the C of a multiply, and meaningless outside one. */
        float norm_bound; /* the squared norm is at least this */
        int32_t mark;     /* BLOCK_UNSET, or a device's: see residents.h */
    };
    char *values; /* NULL while it is only promised */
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

void blocks_sort(Block *blocks, int count);

/* Sorts blocks that are a few rising runs. `spare` is as long as they are. */
void blocks_merge_runs(Block *blocks, int count, Block *spare);

/* Makes room for `more` blocks, in a row that never has more than `most`. False without memory. */
bool row_reserve(BlockRow *row, int more, int most);

/* Finds the blocks at some rising columns, or NULL, and returns how many are missing. `found` may
 * be NULL. The pointers hold until the row next grows. */
int row_locate(const BlockRow *row, const int *columns, int count, Block **found);

/* Adds the `missing` ones, for which there must be room, as promised and unset. Returns the place
 * of the first of the columns. */
int row_promise(BlockRow *row, const int *columns, int count, int missing, Block **found);
