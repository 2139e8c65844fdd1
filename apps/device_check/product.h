/* One dense product of random matrices, through the streamer and by plain loops. */
#pragma once

#include "array.h"

typedef struct {
    GemmTask task; /* without its matrices */
    int steps;     /* into which k is cut */
    bool is_resident[3];
    Array arrays[3];
} DenseProblem;

void product_open(DenseProblem *product, Device *device, int64_t padding);
void product_close(DenseProblem *product);

/* Returns when C is complete, in its own memory. */
void product_run(const DenseProblem *product);

/* Over every `step`th row and column of C, after one run, as a share of the tolerance. */
double product_error(DenseProblem *product, int64_t step);
