/* Fitting a block-sparse multiply into the memory limit: settling on a plan, and laying out its
 * buffers. */
#pragma once

#include "sparse/device/offload.h"
#include "sparse/exchange/panel.h"
#include "sparse/exchange/sums.h"
#include "sparse/matrix/mirroring.h"

/* A multiply that is ready for its steps. */
typedef struct {
    SparseSchedule schedule;
    MessageCounts counts;
    Workspace workspace; /* the context's, but not shared if neighbours are to get copies */
    PanelExchange panels[2];
    PartialSums sums;
    Work work;
    Regions regions;
    Offload offload;
    char *mirroring; /* scratch for sparse_mirror_in_place */
} SparseRun;

/* Collective, after a survey that has found products. Start with a zeroed run, and free it whatever
 * the status. */
weft_status run_prepare(SparseRun *run, const SparseProduct *product, const Survey *survey);
void run_free(SparseRun *run);
