/* The products of a step whose operands have triangles. */
#pragma once

#include "dense/plan/staircase.h"
#include "dense/run/multiply_steps.h"

/* Runs a local product of which so many multiply-adds count. */
typedef void Multiplier(const GemmTask *task, double products, void *user);

typedef struct {
    weft_context *context;
    const Multiply *multiply;
    Staircase staircase;
    char *crossed_memory; /* for a box of C that the diagonal crosses */
    Multiplier *multiplier;
    void *user;

    Box box;
    const Place *panels; /* each starts at the box's corner */
} Products;

/* Beta must be 1 if A or B is triangular, since some of C then gets no product. */
void products_run(const Products *products, weft_scalar beta);

/* Makes the panels of triangular inputs zero outside their triangles, in a part of the box. */
void products_complete_inputs(const Products *products, const Box *part);

/* Scales what C takes of its panel. */
void products_scale_output(const Products *products, weft_scalar beta);
