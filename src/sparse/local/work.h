/* One step's two panels on their way into C, and the lists with which threads work on them.
 *
 * B is taken a tile at a time, and all rows of A run past it. A thread takes whole rows, so no two
 * share a block of C, and a row's sums do not depend on which thread took it. */
#pragma once

#include "sparse/exchange/panel.h"
#include "sparse/matrix/norms.h"

#include <math.h>

typedef struct {
    int local, global; /* in C */
    float threshold;   /* products below this are left out */
    uint16_t size;
    unsigned char kind;
} RowOfStep;

typedef struct {
    int global;
    uint16_t size;
    unsigned char kind;
} ColumnOfStep;

typedef struct {
    int begin, end;   /* its blocks of B that lie in the tile */
    float least_norm; /* a lower bound for those */
    uint16_t size;
    unsigned char kind;
    bool is_in_region; /* its products with the present rows and tile go to a large BLAS call */
} KBlock;

/* A product, by the places of its blocks in the panels. */
typedef struct {
    int a, b;
    int column;
    uint16_t k, k_kind;
} BlockPair;

/* Pairs of one shape for one block of C, by rising block of k. They end at the next run. */
typedef struct {
    int first;
    int block; /* of C, among those that the list reaches */
} PairRun;

/* A list, and as much room again. */
typedef struct {
    BlockPair *pairs, *spare;
} PairList;

/* One thread's lists. */
typedef struct {
    int thread;
    /* For as many columns as the step has. */
    uint64_t *marks, *summary; /* a bit per column, and one per word of those; 0 between rows */
    int *reached;
    /* As long as a batch. */
    int *globals;
    Block **blocks;
    PairList list;
    PairRun *runs;
    BlockProduct *products;
    ProductGroup *groups;
} ThreadLists;

typedef struct {
    const SparseProduct *product;
    const SparseSchedule *schedule;
    weft_sparse *c; /* the schedule's */
    int batch;      /* products that a thread collects before it multiplies them */
    ThreadLists *scratches;
    RowOfStep *rows;
    ColumnOfStep *columns;
    KBlock *k_blocks;

    Scope scope;
    SparsePanel *a, *b;  /* their norms are refined on the way */
    int64_t products;    /* of the step, before the filter */
    int64_t longest_row; /* the most products that a row has */
    int team;            /* the threads that it pays to wake for them */
    bool has_failed;     /* memory ran out, and C is left alone from then on */
} Work;

/* `widest` has the most rows, columns and blocks of k in a step. */
void work_lay_out(Work *work, const SparseSchedule *schedule, Bump *bump, const int64_t widest[3]);

/* Describes a step, with all of B as the tile. False if it has no products. */
bool work_enter_step(Work *work, const SparseStep *step, SparsePanel *a, SparsePanel *b);

/* Makes some columns the tile's, for some blocks of k. */
void work_enter_tile(const Work *work, Range k_blocks, Range columns);

static inline Range work_all(const Work *work, int d) {
    return (Range){0, work->scope.count[d]};
}

static inline int work_size(const Work *work, int d, int64_t index) {
    return d == ROWS ? work->rows[index].size : work->columns[index].size;
}

static inline bool work_computes(const Work *work, int row, int column) {
    return product_computes(work->product, work->rows[row].global, work->columns[column].global);
}

int64_t work_total_size(const Work *work, int d, Range range);

/* Cuts rows or columns into parts of at most `edge` elements and a batch of blocks. They are even,
 * so that the last is no sliver: else full matrices take up to 1.06 times as long. */
typedef struct {
    Range part; /* the present one, which the caller may shorten */
    int d;
    int64_t end, left; /* the elements from the present part on */
} EvenParts;

static inline EvenParts work_parts(const Work *work, int d, Range range) {
    return (EvenParts){{range.begin, range.begin}, d, range.end, work_total_size(work, d, range)};
}

/* False after the last. */
bool work_next_part(const Work *work, EvenParts *parts, int edge);

/* A thread's counts for a row and a kind of column, by kind of k. */
static inline ShapeCounts *work_counts(const Work *work, const ThreadLists *scratch, int row,
                                       int column_kind) {
    return shape_table_at(&work->product->context->shapes, scratch->thread, work->rows[row].kind,
                          column_kind);
}

/* Lets the next step's messages move. Only the thread that called Weft may. */
void work_progress(const Work *work);

/* ---- The filter ----
 *
 * A product is dropped if |alpha|^2 |A_ik|^2 |B_kj|^2 < (eps / n_i)^2. The test is made in float
 * and in one order, so that all paths agree. Threads may measure the same block of B at once. They
 * find the same norm, and a test gives the same with a bound, so no result depends on who was
 * first. */

static inline float shared_norm(const Block *block) {
    float norm;
    __atomic_load(&block->norm, &norm, __ATOMIC_RELAXED);
    return norm;
}

/* Measures a panel's block, unless that has been done. */
static inline float exact_norm(const SparseProduct *product, Block *block, int rows, int columns) {
    float norm = shared_norm(block);
    if (signbit(norm)) {
        norm = norm_of(&product->context->backend, product->type, block->values,
                       (int64_t)rows * columns);
        __atomic_store(&block->norm, &norm, __ATOMIC_RELAXED);
    }
    return norm;
}

/* The part of the test that is the same for all products of one block of A. */
typedef struct {
    float factor, threshold;
} BlockFilter;

static inline BlockFilter filter_for(const SparseProduct *product, float a_norm, float threshold) {
    return (BlockFilter){filter_factor(product->alpha_squared * fabsf(a_norm)), threshold};
}

/* With bounds for norms, false is sure and true is not. */
static inline bool filter_drops(BlockFilter filter, float b_norm) {
    return filter.factor * fabsf(b_norm) < filter.threshold;
}

/* The sure test, for a row's block of A and one of B. `filter` is A's, and is kept up to date. */
static inline bool filter_drops_blocks(const Work *work, BlockFilter *filter, int row, Block *a,
                                       Block *b) {
    if (__builtin_expect(!filter_drops(*filter, shared_norm(b)), true)) {
        return false;
    }
    const int k = work->k_blocks[a->column].size;
    if (signbit(a->norm)) {
        const float norm = exact_norm(work->product, a, work->rows[row].size, k);
        *filter = filter_for(work->product, norm, filter->threshold);
    }
    return filter_drops(*filter, exact_norm(work->product, b, k, work->columns[b->column].size));
}
