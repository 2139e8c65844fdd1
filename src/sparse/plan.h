/* Fitting a block-sparse multiply into the memory limit. */
#pragma once

#include "sparse/regions.h"

typedef struct {
    Product product;
    Supply supplies[2];
    Work work;
    Regions regions;
} SparsePlan;

/* Collective. Chooses the product's windows, reserves the workspace and hands it out. The product's
 * other fields must be set. Free the plan whatever the status. */
weft_status sparse_plan(SparsePlan *plan);
void sparse_plan_free(SparsePlan *plan);
