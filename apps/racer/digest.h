/* Two sums by which the results of separate processes are compared. Each element has a weight of
 * its own, from 0.25 to 1 in size, so that a wrong or misplaced one changes the first sum. */
#pragma once

#include "run/case.h"

typedef struct {
    const Job *job;
    long double weighted, squares;
    double *row_weights, *column_weights;
} Digest;

Digest digest_start(const Job *job);
void digest_part(Digest *digest, const LocalPart *part);
void digest_block(Digest *digest, const Sparse *sparse, int row, int column, const double *values);

/* Collective. Adds `sum`, and the `tolerance` within which rounding leaves it, to `reply`. */
void digest_finish(Digest *digest, MPI_Comm ranks, cJSON *reply);
