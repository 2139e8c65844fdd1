/* Visiting a rank's blocks in a rectangle of a matrix that is in order, by rows. */
#pragma once

#include "sparse/matrix/shares.h"
#include "sparse/matrix/storage.h"

typedef struct {
    const weft_sparse *matrix;
    Range columns;
    int row, end_row;         /* local */
    int global_row;           /* of the present row */
    const Block *block, *end; /* what is left of it */
} Walk;

/* Stands before the first row. */
static inline Walk walk_start(const weft_sparse *matrix, const Range rectangle[2]) {
    const Blocking *rows = &matrix->blockings[ROWS];
    return (Walk){.matrix = matrix,
                  .columns = rectangle[COLUMNS],
                  .row = blocking_own_before(rows, rectangle[ROWS].begin) - 1,
                  .end_row = blocking_own_before(rows, rectangle[ROWS].end)};
}

static inline Walk walk_all(const weft_sparse *matrix) {
    return (Walk){matrix,
                  {0, matrix->blockings[COLUMNS].count},
                  -1,
                  sparse_row_count(matrix),
                  .global_row = -1};
}

/* Cuts the rows of a walk that has not started into shares for threads, and keeps one. */
static inline Walk walk_share(Walk walk, int share, int shares) {
    const Range rows = share_of(walk.end_row - walk.row - 1, share, shares);
    walk.end_row = walk.row + 1 + (int)rows.end;
    walk.row += (int)rows.begin;
    return walk;
}

/* Goes to the next row that has any blocks. False if there is none. */
static inline bool walk_next_row(Walk *walk) {
    const weft_sparse *matrix = walk->matrix;
    while ((walk->row = sparse_next_row(matrix, walk->row + 1, walk->end_row)) < walk->end_row) {
        const BlockRow *list = &matrix->rows[walk->row];
        if (list->count > 0) {
            const bool is_cut = walk->columns.end < matrix->blockings[COLUMNS].count;
            walk->global_row = matrix->blockings[ROWS].own[walk->row];
            walk->block = walk->end = list->blocks;
            walk->block += walk->columns.begin > 0
                               ? blocks_find(list->blocks, list->count, walk->columns.begin)
                               : 0;
            walk->end +=
                is_cut ? blocks_find(list->blocks, list->count, walk->columns.end) : list->count;
            return true;
        }
    }
    return false;
}
