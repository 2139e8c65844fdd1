/* One stack of a product of random block-sparse matrices, and its result by plain loops. */
#pragma once

#include "array.h"
#include "backend/device/stack_lists.h"

typedef struct {
    weft_type type;
    int sizes[3][2]; /* of m, n and k; a second size, if not 0, alternates with the first */
    int counts[3];   /* blocks along each */
    double occupancy;
} ProblemShape;

typedef struct {
    ProblemShape shape;
    weft_scalar alpha;
    Array arrays[3]; /* the blocks of A, B and C, each in one column */
    int product_count;
    ProductRun *runs;
    DeviceProduct *products;
    DeviceStack stack;
} Problem;

/* False without memory; free the problem in any case. */
bool problem_make(Problem *problem, const ProblemShape *shape);
void problem_free(Problem *problem);

/* The largest error in about so many blocks, if the product was added to C `times` times. The unit
 * is the type's epsilon times the sum of the terms' magnitudes. */
double problem_error(const Problem *problem, int times, int blocks);
