/* Blocks that were put far out of order. Moving a long row aside for each would take quadratic
 * time, so they are appended to it and found by a hash table, until the row is next needed in
 * order. */
#pragma once

#include "sparse/matrix/block_row.h"

typedef struct Stray Stray;

typedef struct {
    Stray *table;
    int64_t capacity, count;
} Strays;

/* The block of row number `row` at a column, wherever it stands; NULL if there is none. */
Block *strays_find(const Strays *strays, const BlockRow *rows, int row, int column);

/* Gives the place for a block that the row lacks but has room for. NULL without memory. */
Block *strays_insert(Strays *strays, BlockRow *rows, int row, int column);

/* Sorts the rows that have strays. */
void strays_settle(Strays *strays, BlockRow *rows);

void strays_forget(Strays *strays);
