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
    double (*squared_norm)(const void *values, int64_t count);
    void (*stack)(const Stack *stack);
} TypedKernels;

struct Kernels {
    const char *name;
    const TypedKernels *typed[ELEMENT_TYPES];
    void (*fence)(void); /* ends streamed stores */
};

extern const Kernels kernels_portable, kernels_avx2, kernels_avx512;

static inline __attribute__((always_inline)) void prefetch_bytes(const void *start, int64_t bytes) {
    for (int64_t offset = 0; offset < bytes + CACHE_LINE - 1; offset += CACHE_LINE) {
        __builtin_prefetch((const char *)start + offset);
    }
}

/* In a thin matrix a group has a product or two, and its B comes from anywhere in memory. It is
 * requested a few groups early. Long blocks and long groups keep the hardware's prefetcher busy. */
static inline __attribute__((always_inline)) void stack_prefetch(const Stack *stack, int index,
                                                                 int64_t element_bytes) {
    enum { GROUPS_AHEAD = 4, MOST_PRODUCTS = 2, MOST_BYTES = 1024 };
    if (index + GROUPS_AHEAD < stack->count) {
        const ProductGroup *group = &stack->groups[index + GROUPS_AHEAD];
        for (int i = 0; i < group->count && group->count <= MOST_PRODUCTS; i++) {
            const int64_t bytes = element_bytes * stack->n * group->products[i].k;
            prefetch_bytes(group->products[i].b, bytes < MOST_BYTES ? bytes : MOST_BYTES);
        }
        const int64_t bytes_of_c = element_bytes * stack->m * stack->n;
        for (int64_t offset = 0; offset < bytes_of_c && offset < MOST_BYTES; offset += CACHE_LINE) {
            __builtin_prefetch((char *)group->c + offset, 1);
        }
    }
}
