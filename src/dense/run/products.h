/* The products of a step whose operands have triangles. */
#pragma once

#include "dense/plan/staircase.h"
#include "dense/run/multiply.h"

/* Runs a local product of which so many multiply-adds count. */
typedef void Multiplier(const GemmTask *task, double products, void *user);

typedef struct {
    weft_context *context;
    const Multiply *multiply;
    Staircase staircase;
    char *crossed_memory; /* for a cuboid of C that the diagonal crosses */
    Multiplier *multiplier;
    void *user;

    Cuboid cuboid;
    const Place *panels; /* each starts at the cuboid's corner */
} Products;

void products_run(const Products *products, weft_scalar beta);

/* Makes the panels of triangular inputs zero outside their triangles, in a part of the cuboid.
 * False if those zeros might meet an infinity or NaN, so that it cannot be multiplied whole. */
bool products_fill_with_zeros(const Products *products, const Cuboid *part);
