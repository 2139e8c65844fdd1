/* What a block-sparse case did, by the shape of its block products. */
#pragma once

#include "sparse/matrices.h"

enum { SHAPE_COUNTERS = WEFT_SHAPE_ON_DEVICE + 1 };

typedef struct {
    int64_t counters[SHAPE_COUNTERS];
} Shape;

/* Sums over the ranks. The shapes that occur come in order of falling flops. */
typedef struct {
    int64_t blocks[OPERANDS], bytes_of_a;
    Shape *shapes;
    int count;
} SparseFigures;

/* Collective. The caller frees `shapes`. */
SparseFigures sparse_figures(const Sparse *sparse, MPI_Comm ranks);

void sparse_figures_print(const SparseFigures *figures);
void sparse_figures_add_to(const SparseFigures *figures, cJSON *record);
