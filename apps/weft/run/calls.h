/* What each operation calls in Weft and in its planner. The plain facts of the operations are in
 * base/operations.h. */
#pragma once

#include "job/job.h"
#include "weft_plan.h"

typedef struct {
    weft_status (*dense)(weft_context *context, const Job *job,
                         weft_matrix *const matrices[OPERANDS]);
    /* NULL unless the operation takes block-sparse matrices. */
    weft_status (*sparse)(weft_context *context, const Job *job,
                          weft_sparse *const matrices[OPERANDS]);
    weft_status (*plan)(weft_plan *plan, const Job *job);
} Calls;

const Calls *calls_of(const Job *job);
