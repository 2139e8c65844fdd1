/* One stack of a product of random block-sparse matrices, and its result by plain loops. */
#pragma once

#include "backend/device/stack_lists.h"
#include "weft.h"

#include <stdbool.h>

typedef struct {
    weft_type type;
    int sizes[3][2]; /* of m, n and k; a second size, if not 0, alternates with the first */
    int counts[3];   /* blocks along each */
    double occupancy;
} ProblemShape;

typedef struct {
    ProblemShape shape;
    weft_scalar alpha;
    char *values[3]; /* of A, B and C */
    int64_t element_counts[3];
    ProductRun *runs;
    DeviceProduct *products;
    DeviceStack stack;
} Problem;

/* C starts as zeros. False without memory; free the problem in any case. */
bool problem_make(Problem *problem, const ProblemShape *shape);
void problem_free(Problem *problem);

/* The largest error in about so many blocks, if C should be `times` the product. The unit is the
 * type's epsilon times the sum of the terms' magnitudes. */
double problem_error(const Problem *problem, int times, int blocks);
