/* How a collective operation starts: each rank checks its arguments, and then all agree to run. */
#pragma once

#include "dense/matrix.h"
#include "sparse/matrix/view.h"

/* The arguments that must be the same on all ranks. An operation leaves zero what it lacks. */
typedef struct {
    weft_context *context;
    const weft_sparse *sparse[3]; /* the first gives the scalars' type */
    const weft_matrix *dense[2];
    weft_op ops[2];
    weft_scalar alpha, beta;
    double filter_eps;
    unsigned flags;
    bool has_provider;
} SparseCall;

/* An input and C exist, are different, belong to the context and have one type. */
weft_status sparse_check_input(const weft_context *context, const char *name, weft_op op,
                               const weft_sparse *input, const weft_sparse *c);

/* A view's rows or columns are cut like another blocking. `meeting` says which two they are. */
weft_status sparse_check_sizes(SparseView view, int d, const Blocking *other, const char *meeting);

/* Collective. `status` is that of the rank's checks: the matrices are read only if it is OK. Fails
 * on all ranks if it fails on one, or if their calls or options differ. Each of the `count` numbers
 * becomes the least of the ranks'. */
weft_status sparse_vote(const SparseCall *call, weft_status status, int64_t *numbers, int count);

static inline weft_status sparse_agree(const SparseCall *call, weft_status status) {
    const weft_status agreed = sparse_vote(call, status, NULL, 0);
    return agreed != WEFT_OK ? agreed : status; /* shows analysers that a failure stays one */
}
