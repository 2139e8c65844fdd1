/* One triangle of a product, times vectors, without forming the product. */
#pragma once

#include "run/case.h"
#include "verify/sums.h"

/* Collective. Adds this rank's share of C's triangle of op(A) op(B), times the probe's vectors. */
void triangle_multiply(const Case *run, Stretch *output);

/* What that allocates on a rank, roughly. */
double triangle_bytes(const Job *job);
