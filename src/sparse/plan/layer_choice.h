/* Choosing a block-sparse multiply's layers by the bytes that they would move. */
#pragma once

#include "sparse/plan/survey.h"

/* Collective. Sets the product's dealer and layers: as many as its context forces, which must
 * divide the ranks of C's grid, or else the best number whose partial sums fit `room` bytes. */
void layers_choose(Product *product, const Survey *survey, const Tables *tables, int64_t room);
