/* C += alpha op(A) op(B) on a rank's own parts, which lie right for it. If the terms are divided,
 * each rank's copy of C gets its own partial sum. A triangular input is filled with zeros. */
#pragma once

#include "dense/matrix.h"
#include "dense/plan/staircase.h"

typedef struct {
    weft_op ops[2];
    weft_scalar alpha;
    const weft_matrix *matrices; /* by Operand */
    int64_t crossed_area;        /* as for a Staircase, and room for that much of C */
    char *crossed_memory;
} LocalProduct;

Staircase product_staircase(const LocalProduct *product);

/* What the rank at a position of C's grid multiplies. */
Cuboid product_cuboid(const LocalProduct *product, const int position[2]);

void product_run(weft_context *context, const LocalProduct *product);
