/* The inner loops. kernels.c is compiled once for each instruction set and fills one table. */
#pragma once

#include "backend/cpu/row_pattern.h"
#include "base/element.h"

enum {
    /* A product is thin if a dimension is at most this long. */
    THIN_WIDTH = 8,
    /* It packs a factor of up to so many rows, in pieces of this depth and size. It reads so many
     * columns of a larger one side by side. */
    THIN_SIDE = 48,
    THIN_DEPTH = 128,
    THIN_PACKED_BYTES = 32 << 10,
    THIN_STREAMS = 16,
    SCRATCH_BYTES = 2 * THIN_PACKED_BYTES, /* more than a program's stack may have */
};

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
    /* For a few rows or columns, element by element. */
    void (*copy_narrow)(const CopyTask *task);
    void (*copy_ragged)(const RaggedCopy *copy);
    /* NULL where BLAS does better. */
    void (*thin_gemm)(const GemmTask *task, void *scratch);
    double (*largest)(const void *values, int64_t count);
    weft_scalar (*dot)(const void *a, const void *b, int64_t count);
    void (*scale_each)(void *values, int64_t count, const void *factors, bool is_one_factor);
} TypedKernels;

struct Kernels {
    const char *name;
    int vector_bytes;
    const TypedKernels *typed[ELEMENT_TYPES];
    uint64_t (*filter_mask)(BlockFilter filter, const float *norms);
    void (*fence)(void); /* ends streamed stores */
};

/* Lends a kernel the memory in which the calling thread makes its copies. */
void *scratch_borrow(void);
void scratch_return(void *scratch);

extern const Kernels kernels_portable, kernels_avx2, kernels_avx512;
