/* One step's two panels on their way into C, and the lists with which threads work on them.
 *
 * B is taken a tile at a time, and all rows of A run past it. A thread takes whole rows, so no two
 * share a block of C, and a row's sums do not depend on which thread took it. */
#pragma once

#include "sparse/exchange/panel.h"
#include "sparse/local/pairs.h"

typedef struct {
    int local;       /* in C */
    float threshold; /* products below this are left out */
    uint16_t size;
    unsigned char kind;
} Row;

typedef struct {
    int global;
    uint16_t size;
    unsigned char kind;
} Column;

typedef struct {
    int begin, end;   /* its blocks of B that lie in the tile */
    float least_norm; /* a lower bound for those */
    uint16_t size;
    unsigned char kind;
    bool is_merged; /* its products with the present rows and tile go to a large BLAS call */
} KBlock;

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
} Scratch;

typedef struct Offload Offload;

typedef struct {
    const SparseProduct *product;
    const SparseSchedule *schedule;
    weft_sparse *c; /* the schedule's */
    int batch;      /* products that a thread collects before it multiplies them */
    Scratch *scratches;
    Row *rows;
    Column *columns;
    KBlock *k_blocks;

    Scope scope;
    SparsePanel *a, *b;  /* their norms are refined on the way */
    int64_t products;    /* of the step, before the filter */
    int64_t longest_row; /* the most products that a row has */
    int team;            /* the threads that it pays to wake for them */
    bool has_failed;     /* memory ran out, and C is left alone from then on */
    Offload *offload;    /* from the first step on a device until offload_finish */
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

int64_t work_total_size(const Work *work, int d, Range range);

/* The end of the next band or strip of a range, at most `edge` elements and `batch` blocks long.
 * The `left` elements are divided evenly, so that the last piece is not a sliver. */
int64_t work_even_piece(const Work *work, int d, Range range, int edge, int64_t left);

/* A thread's counts for a row and a kind of column, by kind of k. */
static inline ShapeCounts *work_counts(const Work *work, const Scratch *scratch, int row,
                                       int column_kind) {
    return shape_table_at(&work->product->context->shapes, scratch->thread, work->rows[row].kind,
                          column_kind);
}

/* Lets the next step's messages move. Only the thread that called Weft may. */
void work_progress(const Work *work);
