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
    float least_norm; /* a lower bound for all of its blocks of B */
    uint16_t size;
    unsigned char kind;
    bool is_measured : 1;  /* those blocks have their exact norms */
    bool is_in_region : 1; /* its products with the present rows and tile go to a large BLAS call */
} KBlock;

/* What an even and an odd row compute with a block of k's row of B, in a pass down the rows. */
typedef struct {
    int place; /* of the diagonal */
    int blocks[2];
    int64_t widths[2];
} KSweep;

enum { LEVELS = 3 };
enum { LEFT, RIGHT };

/* What masks are made from. Places are those of the panels' blocks. */
typedef struct {
    /* With a filter: B's norms, then the largest of each 64, and of each 64 of those. */
    float *norms[LEVELS];
    /* If half of C is computed. */
    uint64_t computed[2][2]; /* all ones or 0, by side of the diagonal and parity of row + column */
    uint64_t *odd_columns;   /* a bit for each place of B */
    int *diagonals;          /* by place of A: the first in its row of B on the right side */
} MaskTables;

/* A product, by the places of its blocks in the panels. */
typedef struct {
    int a, b, key;
} BlockPair;

/* Pairs of one kind of k for one block of C. */
typedef struct {
    Block *c;
    int first, count;
    int column;
    uint16_t k, k_kind;
} PairRun;

typedef struct {
    BlockPair *pairs;
    int *keys; /* those that the pairs have, each once */
    PairRun *runs;
} PairLists;

/* One thread's lists. */
typedef struct {
    int thread;
    /* For as many keys as the step has. These three are 0 between rows. */
    uint64_t *marks, *summary; /* a bit per key or column, and one per word of those */
    int *cursors;
    int *reached; /* columns */
    /* As long as a batch. */
    int *globals;
    Block **blocks;
    PairLists pairs;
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
    KSweep *sweeps;
    MaskTables tables;
    int kind_bits; /* the lowest of a key */

    Scope scope;
    Range tile;          /* its columns */
    SparsePanel *a, *b;  /* their norms are refined on the way */
    int64_t products;    /* of the step, before the filter */
    int64_t longest_row; /* the most products that a row has */
    int team;            /* the threads that it pays to wake for them */
    bool may_drop;       /* false if every product passes the filter */
    bool ends_sums;      /* no later step adds to these blocks of C */
    bool has_failed;     /* memory ran out, and C is left alone from then on */
} Work;

/* `widest` has the most rows, columns and blocks of k in a step. */
void work_lay_out(Work *work, const SparseSchedule *schedule, Bump *bump, const int64_t widest[3]);

/* Describes a step, with all of B as the tile. False if it has no products. */
bool work_enter_step(Work *work, const SparseStep *step, SparsePanel *a, SparsePanel *b);

/* Makes some columns the tile's, for some blocks of k. */
void work_enter_tile(Work *work, Range k_blocks, Range columns);

static inline Range work_all(const Work *work, int d) {
    return (Range){0, work->scope.count[d]};
}

static inline int work_size(const Work *work, int d, int64_t index) {
    return d == ROWS ? work->rows[index].size : work->columns[index].size;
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
static inline ShapeCounts *work_counts(const Work *work, int thread, int row, int column_kind) {
    return shape_table_at(&work->product->context->shapes, thread, work->rows[row].kind,
                          column_kind);
}
