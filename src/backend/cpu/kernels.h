/* The inner loops. kernels.c is compiled once for each instruction set and fills one table. */
#pragma once

#include "backend/backend.h"
#include "base/element.h"

/* out[j + i * out_stride] = source[rows[i] + column_offsets[j]]. `rows` rises. */
typedef struct {
    const void *source;
    const int64_t *rows, *column_offsets;
    int row_count, column_count;
    void *out;
    int64_t out_stride;
} TransposeTile;

typedef struct {
    void (*copy)(const CopyTask *task); /* one that does not transpose */
    void (*transpose)(const TransposeTile *tile);
} TypedKernels;

struct Kernels {
    const char *name;
    const TypedKernels *typed[ELEMENT_TYPES];
};

extern const Kernels kernels_portable, kernels_avx2, kernels_avx512;

enum { TILE_MOST_ROWS = 256, TILE_MOST_COLUMNS = 256 };

/* Flags: what an update has to do beyond moving bits. */
typedef unsigned CopyMode;
enum { MOVES = 0, SCALES = 1, ADDS = 2, STREAMS = 4 };

CopyMode copy_mode(const Update *update);

/* Runs shorter than this, on average, cost more to loop over than their elements do to move. */
enum { SHORT_RUN = 4 };

typedef struct {
    int64_t from, to;
} Single;

/* The rows to copy in each column: as runs or, where those are short, one by one. */
typedef struct {
    const Run *runs;
    int run_count, single_count;
    Single singles[COPY_MOST_RUNS * SHORT_RUN];
} RowPattern;

void row_pattern_fill(RowPattern *pattern, const RunList *rows);
