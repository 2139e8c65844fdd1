/* One dense product of random matrices, through the streamer and by plain loops. */
#pragma once

#include "array.h"

typedef struct {
    GemmTask task; /* without its matrices */
    int steps;     /* into which k is cut */
    bool is_resident[3];
    Array arrays[3];
} Product;

void product_open(Product *product, Device *device, int64_t padding);
void product_close(Product *product);

/* Returns when C is complete, in its own memory. */
void product_run(const Product *product);

/* Over every `step`th row and column of C, after one run, as a share of the tolerance. */
double product_error(Product *product, int64_t step);
