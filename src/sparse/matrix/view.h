/* Views of block-sparse matrices. Whatever reads an operand's blocks walks through a view, and sees
 * their indices and sizes with the op applied. */
#pragma once

#include "sparse/matrix/blockwise.h"

/* A range of the blocks of op(matrix). They keep the indices that they have in all of it. */
typedef struct {
    const weft_sparse *matrix;
    weft_op op;
    Range blocks[2];
} SparseView;

/* The dimension of the matrix that a view has as its rows or columns. */
static inline int view_stored_dimension(const SparseView *view, int d) {
    return view->op == WEFT_OP_N ? d : !d;
}

static inline const Blocking *view_blocking(const SparseView *view, int d) {
    return &view->matrix->blockings[view_stored_dimension(view, d)];
}

/* All of op(matrix). It sorts the matrix's rows, so call it outside threads. */
static inline SparseView view_of(const weft_sparse *matrix, weft_op op) {
    SparseView view = {matrix, op, {{0, 0}, {0, 0}}};
    view.blocks[ROWS].end = view_blocking(&view, ROWS)->count;
    view.blocks[COLUMNS].end = view_blocking(&view, COLUMNS)->count;
    sparse_sort(matrix);
    return view;
}

static inline SparseView view_part(SparseView view, int d, Range blocks) {
    view.blocks[d] = range_intersection(view.blocks[d], blocks);
    return view;
}

/* Goes through this rank's blocks of a view in the order in which they are stored. */
typedef struct {
    const Block *block; /* the present one, with its values as they are stored */
    int along;          /* the view's dimension along which a stored row runs */
    const weft_sparse *matrix;
    const int *widths;
    Range columns; /* these and the rest are as stored */
    int row, column, height, width;
    int local_row, end_row;
    const Block *next, *end;
} BlockWalk;

/* Stands before the first block of one of so many shares of the stored rows. */
static inline BlockWalk walk_share(SparseView view, int share, int shares) {
    const int along = view_stored_dimension(&view, COLUMNS);
    const Blocking *rows = &view.matrix->blockings[ROWS];
    const int first = blocking_own_before(rows, view.blocks[!along].begin);
    const int end = blocking_own_before(rows, view.blocks[!along].end);
    const Range own = share_of(end - first, share, shares);
    return (BlockWalk){.matrix = view.matrix,
                       .along = along,
                       .widths = view.matrix->blockings[COLUMNS].sizes,
                       .columns = view.blocks[along],
                       .local_row = first + (int)own.begin - 1,
                       .end_row = first + (int)own.end};
}

static inline BlockWalk walk_start(SparseView view) {
    return walk_share(view, 0, 1);
}

/* Hot loops go row by row, so that the compiler takes what a row shares out of the inner one. */
static inline __attribute__((always_inline)) bool walk_next_row(BlockWalk *walk) {
    const Blocking *rows = &walk->matrix->blockings[ROWS];
    do {
        walk->local_row = sparse_next_row(walk->matrix, walk->local_row + 1, walk->end_row);
        if (walk->local_row >= walk->end_row) {
            return false;
        }
        const BlockRow row = walk->matrix->rows[walk->local_row];
        const Range places = blocks_in(row.blocks, row.count, walk->columns);
        if (places.begin < places.end) {
            walk->next = row.blocks + places.begin;
            walk->end = row.blocks + places.end;
        }
    } while (walk->next == walk->end);
    walk->row = rows->own[walk->local_row];
    walk->height = rows->sizes[walk->row];
    return true;
}

static inline bool walk_next_in_row(BlockWalk *walk) {
    if (walk->next == walk->end) {
        return false;
    }
    walk->block = walk->next++;
    walk->column = walk->block->column;
    walk->width = walk->widths[walk->column];
    return true;
}

/* False after the last block. */
static inline __attribute__((always_inline)) bool walk_next(BlockWalk *walk) {
    return (walk->next != walk->end || walk_next_row(walk)) && walk_next_in_row(walk);
}

/* The present block's row or column in the view. */
static inline int walk_index(const BlockWalk *walk, int d) {
    return d == walk->along ? walk->column : walk->row;
}

static inline int walk_size(const BlockWalk *walk, int d) {
    return d == walk->along ? walk->width : walk->height;
}

static inline int64_t walk_elements(const BlockWalk *walk) {
    return (int64_t)walk->height * walk->width;
}
