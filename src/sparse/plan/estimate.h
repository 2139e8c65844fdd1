/* A block-sparse multiply's first shifts and windows, from what a survey tells before any message
 * is counted. The results are the same on every rank. */
#pragma once

#include "sparse/plan/cuts.h"
#include "sparse/plan/survey.h"

/* For the product's layers. */
Weights estimate_weights(const Product *product, const Survey *survey);

/* Sets the product's shifts and cuts, so that it should take `aim` bytes or less, beside `fixed`.
 * With an aim of 0 they are the most shifts and no windows. */
void estimate_cuts(Product *product, const Survey *survey, const Weights *weights, double aim,
                   int64_t fixed);
