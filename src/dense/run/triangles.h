/* A rank's products where operands have triangles. */
#pragma once

#include "dense/plan/staircase.h"
#include "dense/run/local.h"

typedef struct {
    GemmTask task; /* of the whole cuboid, as if no operand had a triangle */
    Cuboid cuboid;
    Staircase staircase;
    /* Room for the staircase's crossed area. A triangular C needs it. An input that has it is only
     * read; one with NULL gets zeros outside its triangle, and its diagonal is taken as stored. */
    char *asides[OPERANDS];
    Planes planes;
} TriangularProduct;

void triangles_multiply(weft_context *context, const TriangularProduct *product);

/* Makes the inputs, which have no asides, zero outside their triangles. False if those zeros might
 * meet an infinity or NaN, so that the cuboid cannot be multiplied whole. */
bool triangles_fill_with_zeros(weft_context *context, const TriangularProduct *product);
