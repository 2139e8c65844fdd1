/* Views of block-sparse matrices. Whatever reads an operand's blocks walks through a view, and sees
 * their indices and sizes with the op applied, and the mirror images of a symmetric matrix's. */
#pragma once

#include "sparse/matrix/blockwise.h"
#include "sparse/matrix/structure.h"

/* A range of the blocks of op(matrix). They keep the indices that they have in all of it. */
typedef struct {
    const weft_sparse *matrix;
    weft_op op;
    Range blocks[2];
    bool mirrors; /* each position off the diagonal gives two blocks */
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
    SparseView view = {matrix, op, {{0, 0}, {0, 0}}, sparse_has_mirror(matrix)};
    view.blocks[ROWS].end = view_blocking(&view, ROWS)->count;
    view.blocks[COLUMNS].end = view_blocking(&view, COLUMNS)->count;
    sparse_sort(matrix);
    return view;
}

/* Only the blocks at the positions in the matrix's lists. */
static inline SparseView view_of_positions(const weft_sparse *matrix) {
    SparseView view = view_of(matrix, WEFT_OP_N);
    view.mirrors = false;
    return view;
}

/* At least as many as this rank has in all of op(matrix). */
static inline int64_t view_local_blocks(const SparseView *view) {
    return (1 + view->mirrors) * weft_sparse_local_blocks(view->matrix);
}

static inline SparseView view_part(SparseView view, int d, Range blocks) {
    view.blocks[d] = range_intersection(view.blocks[d], blocks);
    return view;
}

/* A view that mirrors goes through the rows three times. The last two give the mirror images of the
 * blocks that lie right and left of the diagonal. */
typedef enum { PASS_POSITIONS, PASS_RIGHT, PASS_LEFT } WalkPass;

/* Goes through this rank's blocks of a view in the order in which they are stored. */
typedef struct {
    const Block *block; /* the present one, with its values as they are stored: see walk_op */
    int along;          /* the view's dimension along which a stored row runs in this pass */
    SparseView view;
    int share, shares;
    WalkPass pass;
    const int *widths;
    Range columns; /* these and the rest are of positions in the lists */
    int row, column, height, width;
    int local_row, end_row;
    const Block *next, *end;
} BlockWalk;

static inline BlockWalk walk_pass(SparseView view, int share, int shares, WalkPass pass) {
    const int along = view_stored_dimension(&view, pass == PASS_POSITIONS ? COLUMNS : ROWS);
    const Blocking *rows = &view.matrix->blockings[ROWS];
    const int first = blocking_own_before(rows, view.blocks[!along].begin);
    const int end = blocking_own_before(rows, view.blocks[!along].end);
    const Range own = share_of(end - first, share, shares);
    return (BlockWalk){.along = along,
                       .view = view,
                       .share = share,
                       .shares = shares,
                       .pass = pass,
                       .widths = view.matrix->blockings[COLUMNS].sizes,
                       .columns = view.blocks[along],
                       .local_row = first + (int)own.begin - 1,
                       .end_row = first + (int)own.end};
}

/* Stands before the first block of one of so many shares of the stored rows. */
static inline BlockWalk walk_share(SparseView view, int share, int shares) {
    return walk_pass(view, share, shares, PASS_POSITIONS);
}

static inline BlockWalk walk_start(SparseView view) {
    return walk_share(view, 0, 1);
}

/* Hot loops go pass by pass and row by row, so that the compiler takes what those share out of the
 * inner one. Each of these three is false after the last. */
static inline __attribute__((always_inline)) bool walk_next_pass(BlockWalk *walk) {
    if (!walk->view.mirrors || walk->pass == PASS_LEFT) {
        return false;
    }
    *walk = walk_pass(walk->view, walk->share, walk->shares, walk->pass + 1);
    return true;
}

static inline __attribute__((always_inline)) bool walk_next_row(BlockWalk *walk) {
    const weft_sparse *matrix = walk->view.matrix;
    const Blocking *rows = &matrix->blockings[ROWS];
    do {
        walk->local_row = sparse_next_row(matrix, walk->local_row + 1, walk->end_row);
        if (walk->local_row >= walk->end_row) {
            return false;
        }
        walk->row = rows->own[walk->local_row];
        Range columns = walk->columns;
        if (walk->pass != PASS_POSITIONS) {
            columns = range_intersection(columns, walk->pass == PASS_LEFT
                                                      ? (Range){0, walk->row}
                                                      : (Range){walk->row + 1L, rows->count});
        }
        const BlockRow row = matrix->rows[walk->local_row];
        const Range places = blocks_in(row.blocks, row.count, columns);
        if (places.begin < places.end) {
            walk->next = row.blocks + places.begin;
            walk->end = row.blocks + places.end;
        }
    } while (walk->next == walk->end);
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
    while (walk->next == walk->end && !walk_next_row(walk)) {
        if (!walk_next_pass(walk)) {
            return false;
        }
    }
    return walk_next_in_row(walk);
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

/* What makes the present block of its stored values. */
static inline BlockOp walk_op(const BlockWalk *walk) {
    const weft_sparse *matrix = walk->view.matrix;
    const BlockOp op = block_op_of(walk->view.op, matrix->type);
    const bool is_image =
        sparse_stores(matrix, walk->row, walk->column) != (walk->pass == PASS_POSITIONS);
    return is_image ? block_ops_combined(op, sparse_mirror(matrix)) : op;
}
