/* A block-sparse matrix: for each of the rank's block rows, a sorted list of its blocks. */
#pragma once

#include "base/element.h"
#include "base/index_set.h"
#include "context/context.h"
#include "sparse/matrix/arena.h"
#include "sparse/matrix/blocking.h"
#include "sparse/matrix/strays.h"

struct weft_sparse {
    const weft_grid *grid;
    weft_type type;
    Blocking blockings[2];
    BlockRow *rows;     /* by local number */
    uint64_t *occupied; /* a bit for each of them that has had a block since it was cleared */
    Strays strays;
    Arena arena;
    bool has_borrowed; /* some blocks may lie in the caller's memory */
};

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

/* For a matrix that has its blockings. False without memory. */
bool sparse_allocate_rows(weft_sparse *matrix);

/* Equal on all ranks for the same matrix. */
uint64_t sparse_signature(const weft_sparse *matrix);

/* Whatever reads the rows, and not just single blocks, calls this first. No caller can tell that
 * the matrix has changed. */
static inline void sparse_put_in_order(const weft_sparse *matrix) {
    if (matrix->strays.table) {
        strays_settle(&((weft_sparse *)matrix)->strays, matrix->rows);
    }
}

weft_status sparse_out_of_memory(const weft_sparse *matrix);

/* ---- Adding blocks to a matrix that is in order. Threads may do so in different rows. ---- */

/* Finds the blocks of a row at some rising columns, and makes the missing ones as promised and
 * unset. `found` may be NULL. Gives the places from the first of the columns to the last, which are
 * none if nothing was missing. False if memory ran out; the row is then as it was. */
bool sparse_promise(weft_sparse *matrix, int local_row, const int *columns, int count,
                    Block **found, Range *places);

/* Gives memory to the promised blocks among some places of a row. If it runs out, those without
 * any are removed, and it returns false. */
bool sparse_keep_promises(weft_sparse *matrix, int thread, int local_row, Range places);

void sparse_break_promises(weft_sparse *matrix, int local_row);

/* ---- One block, in any order ---- */

/* Finds one of the rank's blocks, or makes it as unset, in `lent` or else in the matrix's own
 * memory. NULL without memory. */
Block *sparse_place(weft_sparse *matrix, int row, int column, void *lent, bool *is_new);

/* Its values, made as zeros if it was missing. NULL without memory. */
char *sparse_obtain(weft_sparse *matrix, int row, int column);
