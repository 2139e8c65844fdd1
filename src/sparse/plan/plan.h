/* Fitting a block-sparse multiply into the memory limit. */
#pragma once

#include "sparse/exchange/sums.h"
#include "sparse/local/regions.h"

typedef struct {
    Product product;
    PanelExchange panel_exchanges[2];
    Sums sums;
    Work work;
    Regions regions;
} SparsePlan;

/* Collective, after tables_start. Chooses the product's layers and windows, reserves the workspace
 * and hands it out. Free the plan whatever the status. */
weft_status sparse_plan(SparsePlan *plan);
void sparse_plan_free(SparsePlan *plan);
