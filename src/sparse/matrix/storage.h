/* A block-sparse matrix: for each of the rank's block rows, a sorted list of its blocks.
 *
 * With a mirror, the lists hold the positions of a checkerboard, which have the owners that they
 * have in a general matrix. At a position outside the stored triangle lie the values of its mirror
 * image. */
#pragma once

#include "base/element.h"
#include "base/index_set.h"
#include "context/context.h"
#include "dense/matrix.h"
#include "sparse/matrix/arena.h"
#include "sparse/matrix/block_row.h"
#include "sparse/matrix/blocking.h"

struct weft_sparse {
    const weft_grid *grid;
    weft_type type;
    weft_structure structure;
    bool is_upper; /* the stored triangle */
    Blocking blockings[2];
    BlockRow *rows;     /* by local number */
    uint64_t *occupied; /* a bit for each of them that has had a block since it was cleared */
    UnsortedBlocks unsorted;
    Arena arena;
    bool has_borrowed; /* some blocks may lie in the caller's memory */
};

static inline bool sparse_has_mirror(const weft_sparse *matrix) {
    return structure_has_mirror(matrix->structure);
}

/* For the indices of a block, or of an element. */
static inline bool sparse_stores(const weft_sparse *matrix, int64_t row, int64_t column) {
    return matrix->structure == WEFT_GENERAL || (matrix->is_upper ? row <= column : row >= column);
}

typedef struct {
    int row, column;
} BlockIndex;

/* The diagonal, the even r + c above it and the odd ones below: one of (r, c) and (c, r), so that
 * every rank and row keeps half of its blocks. */
static inline bool is_on_checkerboard(int row, int column) {
    return ((row ^ column) & 1) != (column >= row);
}

/* Where the lists have a block, or its mirror image. */
static inline BlockIndex sparse_position(const weft_sparse *matrix, int row, int column) {
    const bool swaps = sparse_has_mirror(matrix) && !is_on_checkerboard(row, column);
    return swaps ? (BlockIndex){column, row} : (BlockIndex){row, column};
}

/* The block whose values lie at a position. */
static inline BlockIndex sparse_stored_at(const weft_sparse *matrix, int row, int column) {
    return sparse_stores(matrix, row, column) ? (BlockIndex){row, column}
                                              : (BlockIndex){column, row};
}

static inline int sparse_row_count(const weft_sparse *matrix) {
    return matrix->blockings[ROWS].own_count;
}

/* The first local row from `row` on that may have blocks; `end` or more if none is before that. */
static inline int sparse_next_row(const weft_sparse *matrix, int row, int end) {
    return (int)bits_next(matrix->occupied, row, end);
}

// NOLINTBEGIN(bugprone-macro-parentheses): a loop's head
#define EACH_OCCUPIED_ROW(matrix, row)                                                             \
    for (int row = -1; (row = sparse_next_row(matrix, row + 1, sparse_row_count(matrix))) <        \
                       sparse_row_count(matrix);)
// NOLINTEND(bugprone-macro-parentheses)

static inline int sparse_height(const weft_sparse *matrix, int local_row) {
    return matrix->blockings[ROWS].sizes[matrix->blockings[ROWS].own[local_row]];
}

static inline int64_t sparse_block_elements(const weft_sparse *matrix, int local_row, int column) {
    return (int64_t)sparse_height(matrix, local_row) * matrix->blockings[COLUMNS].sizes[column];
}

static inline int64_t sparse_block_bytes(const weft_sparse *matrix, int local_row, int column) {
    return sparse_block_elements(matrix, local_row, column) * elements[matrix->type].bytes;
}

/* Local. For a matrix that has its grid and type: gives it blockings and empty rows. Every
 * `pooled[0]` x `pooled[1]` ranks of the grid count as one owner. Release it even on failure. */
weft_status sparse_set_up(weft_sparse *matrix, const weft_blocking *rows,
                          const weft_blocking *columns, const int pooled[2]);

/* Frees what sparse_set_up took, but not the rows' lists or the blocks. */
void sparse_release(weft_sparse *matrix);

/* Equal on all ranks for the same matrix. */
uint64_t sparse_signature(const weft_sparse *matrix);

/* Whatever reads the rows, and not just single blocks, calls this first. No caller can tell that
 * the matrix has changed. */
static inline void sparse_sort(const weft_sparse *matrix) {
    if (matrix->unsorted.table) {
        rows_sort(matrix->rows, &((weft_sparse *)matrix)->unsorted);
    }
}

weft_status sparse_out_of_memory(const weft_sparse *matrix);

/* ---- Adding blocks to a sorted matrix. Threads may do so in different rows. ---- */

/* Finds the blocks of a row at some rising columns, and inserts the missing ones as unset and
 * without memory. `found` may be NULL. Gives the places from the first of the columns to the last,
 * which are none if nothing was missing. False if memory ran out; the row is then as it was. */
bool sparse_find_or_insert(weft_sparse *matrix, int local_row, const int *columns, int count,
                           Block **found, Range *places);

/* Gives memory to the blocks that lack it, among some places of a row. If it runs out, those
 * without any are removed, and it returns false. */
bool sparse_allocate_blocks(weft_sparse *matrix, int thread, int local_row, Range places);

void sparse_remove_unallocated(weft_sparse *matrix, int local_row);

/* ---- One block of the stored triangle, in any order ---- */

static inline int64_t sparse_bytes_at(const weft_sparse *matrix, int row, int column) {
    return (int64_t)matrix->blockings[ROWS].sizes[row] * matrix->blockings[COLUMNS].sizes[column] *
           elements[matrix->type].bytes;
}

/* Finds one of the rank's blocks, or makes it as unset, in `lent` or else in the matrix's own
 * memory. NULL without memory. */
Block *sparse_place(weft_sparse *matrix, int row, int column, void *lent, bool *is_new);

/* Its values, made as zeros if it was missing. NULL without memory. */
char *sparse_obtain(weft_sparse *matrix, int row, int column);
