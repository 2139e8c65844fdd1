/* The inner loops. kernels.c is compiled once for each instruction set and fills one table. */
#pragma once

#include "backend/cpu/row_pattern.h"
#include "base/element.h"

enum { TILE_MOST_ROWS = 256, TILE_MOST_COLUMNS = 256 };

/* out[j + i * out_stride] = source[rows[i] + column_offsets[j]]. `rows` rises. */
typedef struct {
    const void *source;
    const int64_t *rows, *column_offsets;
    int row_count, column_count;
    void *out;
    int64_t out_stride;
} TransposeTile;

typedef struct {
    void (*copy)(const CopyTask *task, const RowPattern *rows); /* does not transpose */
    void (*transpose)(const TransposeTile *tile);
} TypedKernels;

struct Kernels {
    const char *name;
    const TypedKernels *typed[ELEMENT_TYPES];
};

extern const Kernels kernels_portable, kernels_avx2, kernels_avx512;
