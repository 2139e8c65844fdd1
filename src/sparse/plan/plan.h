/* Fitting a block-sparse multiply into the memory limit. */
#pragma once

#include "sparse/exchange/panel_exchange.h"
#include "sparse/exchange/sums.h"
#include "sparse/local/regions.h"
#include "sparse/plan/survey.h"

typedef struct {
    Product product;
    Tables tables;
    Counts counts;
    PanelExchange panel_exchanges[2];
    Sums sums;
    Work work;
    Regions regions;
} SparsePlan;

/* Collective, after a survey that has found products. Chooses the layers, shifts and windows,
 * counts the messages, reserves the workspace and hands it out. */
weft_status sparse_plan(SparsePlan *plan, const Survey *survey);

/* Whatever became of the survey and the plan. */
void sparse_plan_free(SparsePlan *plan);
