/* Counters by the shape of a block product. Sizes are numbered as kinds, so that counting is an
 * index and not a search. */
#pragma once

#include "weft.h"

#include <stdbool.h>

/* The last kind stands for all further sizes. */
enum { MOST_KINDS = 32 };

typedef struct {
    int count;
    int sizes[MOST_KINDS]; /* rising; 0 for a last kind that has several */
} Kinds;

/* Finds the kinds of some sizes, and each one's kind. Size 0 never takes part, and gets kind 0. */
void kinds_find(Kinds *kinds, const int *sizes, int count, unsigned char *kind_of);

typedef struct {
    int64_t on_kernel, on_blas, on_device, uniform, filtered, flops;
} ShapeCounts;

typedef struct {
    Kinds kinds[3]; /* of m, n and k */
    int threads;    /* each has a table of its own */
    int64_t stride; /* between those, which share no cache line */
    ShapeCounts *counts;
} ShapeTable;

/* The memory of a table. */
int64_t shape_table_bytes(const Kinds *m, const Kinds *n, const Kinds *k, int64_t threads);

/* Empties the table for other kinds. False if memory ran out. */
bool shape_table_reset(ShapeTable *table, const Kinds *m, const Kinds *n, const Kinds *k,
                       int threads);
void shape_table_free(ShapeTable *table);

static inline int shape_table_count(const ShapeTable *table) {
    return table->counts ? table->kinds[0].count * table->kinds[1].count * table->kinds[2].count
                         : 0;
}

/* A thread's counts for kinds of m and n, by kind of k. */
static inline ShapeCounts *shape_table_at(const ShapeTable *table, int thread, int m, int n) {
    const int64_t pair = (int64_t)m * table->kinds[1].count + n;
    return table->counts + thread * table->stride + pair * table->kinds[2].count;
}

/* Summed over the threads. */
int64_t shape_table_read(const ShapeTable *table, int shape, weft_shape_counter counter);
