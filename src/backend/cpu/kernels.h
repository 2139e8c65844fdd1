/* The inner loops. kernels.c is compiled once for each instruction set and fills one table. */
#pragma once

#include "backend/cpu/row_pattern.h"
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
    void (*copy)(const CopyTask *task, const RowPattern *rows); /* does not transpose */
    void (*transpose)(const TransposeTile *tile);
    void (*copy_block)(const BlockCopy *block, bool transpose, const Update *update);
    void (*copy_blocks)(const BlockCopy *blocks, int count, bool adds);
    double (*squared_norm)(const void *values, int64_t count);
    bool (*is_finite)(const void *values, int64_t rows, int64_t columns, int64_t stride);
    void (*solve)(const SolveTask *task);
    int64_t (*cholesky)(const TriangleTask *task);
    void (*stack)(const Stack *stack);
} TypedKernels;

struct Kernels {
    const char *name;
    const TypedKernels *typed[ELEMENT_TYPES];
    void (*fence)(void); /* ends streamed stores */
};

extern const Kernels kernels_portable, kernels_avx2, kernels_avx512;
