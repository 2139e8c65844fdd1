/* The state in which one step's two panels are multiplied into C.
 *
 * B is taken a strip of columns at a time, small enough for cache, and all rows of A run past it.
 * A thread takes whole rows, so no two share a block of C, and a row's sums do not depend on which
 * thread took it. */
#pragma once

#include "sparse/exchange/panels.h"
#include "sparse/matrix/norms.h"

typedef struct {
    int size;
    unsigned char kind;
    bool is_merged; /* its products with the present rows and strip go to a large BLAS call */
    int begin, end; /* its blocks of B that lie in the strip */
} KBlock;

typedef struct {
    int64_t bytes; /* of B's blocks in it */
    int blocks;
    int size, global;
    unsigned char kind;
} Column;

typedef struct {
    int column;
    BlockProduct product;
} Found;

/* One thread's lists. */
typedef struct {
    int thread;
    Found *found;
    int found_count;
    BlockProduct *products;
    ProductGroup *groups;
    Lookup *lookups;
    int *columns, *order;
    int *counts;               /* by column; all 0 between batches */
    uint64_t *marks, *summary; /* a bit per column, and one per word of those */
    int64_t flops;
} Scratch;

typedef struct Offload Offload;

typedef struct {
    const Product *product;
    int threads;
    int batch;          /* products that a thread collects before it multiplies them */
    int64_t strip_room; /* bytes for a packed strip of B */
    Scratch *scratches;
    char *strip;
    KBlock *k_blocks;
    Column *columns;

    Scope scope;
    const Panel *a;
    Panel *b;
    double b_fill; /* the share of B's blocks that exist */
    bool is_out_of_memory;
    Offload *offload; /* from the first step on a device until offload_finish */
} Work;

void work_lay_out(Work *work, Bump *bump, int most_columns, int most_k_blocks);

static inline int work_global_row(const Work *work, int row) {
    return work->product->blockings[ROWS]->own[work->scope.first[ROWS] + row];
}

static inline int work_row_size(const Work *work, int row) {
    return work->product->blockings[ROWS]->sizes[work_global_row(work, row)];
}

static inline int work_size(const Work *work, int d, int64_t index) {
    return d == ROWS ? work_row_size(work, (int)index) : work->columns[index].size;
}

int64_t work_total_size(const Work *work, int d, Range range);

/* The end of the next band or strip of a range, at most `edge` elements and `batch` blocks long.
 * The `left` elements are divided evenly, so that the last piece is not a sliver. */
int64_t work_even_piece(const Work *work, int d, Range range, int edge, int64_t left);

/* Makes the blocks of B before a column, and after the last strip, the strip of some blocks of k.
 */
void work_enter_strip(Work *work, Range k_blocks, int64_t end_column);

static inline ShapeCounts *work_counts(const Work *work, const Scratch *scratch, int row,
                                       int column_kind) {
    const Product *product = work->product;
    return shape_table_at(&product->context->shapes, scratch->thread,
                          product->blockings[ROWS]->kind_of[work_global_row(work, row)],
                          column_kind);
}

/* The filter's rule for one block of A, in float and in this order, so that all paths agree. */
typedef struct {
    float factor, threshold;
} Filter;

static inline Filter work_filter(const Work *work, int row, float a_norm) {
    const Product *product = work->product;
    return (Filter){filter_factor(product->alpha_squared * a_norm),
                    product->thresholds[work->scope.first[ROWS] + row]};
}

static inline bool filter_drops(Filter filter, float b_norm) {
    return filter.factor * b_norm < filter.threshold;
}

static inline void scratch_mark(Scratch *scratch, int column) {
    scratch->marks[column / 64U] |= (uint64_t)1 << column % 64U;
    scratch->summary[column / 4096U] |= (uint64_t)1 << column / 64U % 64U;
}

/* Lists the marked columns in rising order in `columns`, clears the marks, and finds or makes those
 * blocks of C in `admissions`. Returns how many; if memory ran out, none has a block. */
int work_insert_marked(Work *work, Scratch *scratch, int row);
