/* What each operation calls: in Weft, in its planner, and in the libraries that it is measured
 * against. The plain facts of the operations are in base/operations.h. */
#pragma once

#include "job/job.h"
#include "run/scalapack_library.h"
#include "weft_plan.h"

/* The operands are on one grid, and the scalars have the job's type. */
typedef struct {
    const Described *a, *b, *c;
    const void *alpha, *beta;
} PblasArguments;

typedef struct {
    weft_status (*dense)(weft_context *context, const Job *job,
                         weft_matrix *const matrices[OPERANDS]);
    /* NULL unless the operation takes block-sparse matrices. */
    weft_status (*sparse)(weft_context *context, const Job *job,
                          weft_sparse *const matrices[OPERANDS]);
    weft_status (*plan)(weft_plan *plan, const Job *job);

    /* The limit, on one rank's own memory. NULL without products, where the limit is memcpy. */
    void (*blas)(const Job *job, const int64_t sizes[SIZES], weft_matrix *const memory[OPERANDS]);

    /* The NAME of p?NAME_, and a call of the routine that was found under it. */
    const char *(*pblas_name)(const Job *job);
    void (*pblas)(AnyRoutine *routine, const Job *job, const PblasArguments *arguments);
} Calls;

const Calls *calls_of(const Job *job);
