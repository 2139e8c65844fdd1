/* A block-sparse matrix: for each of the rank's block rows, a sorted list of its blocks. */
#pragma once

#include "base/element.h"
#include "context/context.h"
#include "sparse/matrix/arena.h"
#include "sparse/matrix/blocking.h"

typedef struct {
    int column;
    /* Scratch that a multiply fills in, and meaningless outside one. */
    union {
        float norm;       /* of an input: squared */
        float norm_bound; /* of C: the squared norm is at least this */
        int32_t resident; /* while a device holds sums for C: see residents.h */
    };
    char *values;
} Block;

typedef struct {
    Block *blocks;
    int count, capacity;
} BlockRow;

struct weft_sparse {
    const weft_grid *grid;
    weft_type type;
    Blocking blockings[2];
    BlockRow *rows; /* by local number */
    Arena arena;
};

static inline int sparse_row_count(const weft_sparse *matrix) {
    return matrix->blockings[ROWS].own_count;
}

static inline int64_t sparse_block_elements(const weft_sparse *matrix, int local_row, int column) {
    const Blocking *rows = &matrix->blockings[ROWS];
    return (int64_t)rows->sizes[rows->own[local_row]] * matrix->blockings[COLUMNS].sizes[column];
}

static inline int64_t sparse_block_bytes(const weft_sparse *matrix, int local_row, int column) {
    return sparse_block_elements(matrix, local_row, column) * elements[matrix->type].bytes;
}

/* Equal on all ranks for the same matrix. */
uint64_t sparse_signature(const weft_sparse *matrix);

/* The place of the first of some sorted blocks whose column is not below `column`. */
int blocks_find(const Block *blocks, int count, int64_t column);

/* What became of a block that was asked for. */
typedef struct {
    int column;
    int columns;   /* its size, which the caller has at hand */
    bool is_fresh; /* it was just made, and its values are not set */
    Block *block;  /* NULL if it does not exist; valid until the row next grows */
} Lookup;

/* Finds the blocks of a row at some rising columns, and with `creates` makes the missing ones.
 * False if memory ran out; the row is then as it was. Threads may call it for different rows. */
bool sparse_find_or_insert(weft_sparse *matrix, int local_row, Lookup *lookups, int count,
                           bool creates);

/* The values of one of the rank's blocks, made as zeros if it was missing. NULL without memory. */
char *sparse_obtain(weft_sparse *matrix, int row, int column);

weft_status sparse_out_of_memory(const weft_sparse *matrix);
