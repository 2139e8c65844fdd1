#include "sparse/matrix/call.h"

#include "base/status.h"
#include "dense/operands.h"

weft_status sparse_check_input(const weft_context *context, const char *name, weft_op op,
                               const weft_sparse *input, const weft_sparse *c) {
    if (!input || !c || input == c) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s and C must be two matrices, but are %s on rank %d",
                    name, input && c ? "the same" : "not both there",
                    context ? context->comm.rank : 0);
    }
    TRY(operands_check_op(name, op));
    if (input->grid->context != context || c->grid->context != context || input->type != c->type) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s and C must both %s", name,
                    input->type != c->type ? "have one type" : "belong to the context of the call");
    }
    return WEFT_OK;
}

weft_status sparse_check_sizes(SparseView view, int d, const Blocking *other, const char *meeting) {
    const Blocking *own = view_blocking(&view, d);
    if (blockings_have_same_sizes(own, other)) {
        return WEFT_OK;
    }
    return FAIL(WEFT_ERROR_ARGUMENT, "%s are not cut into the same block sizes (%d and %d blocks)",
                meeting, own->count, other->count);
}

static uint64_t signature_of(const SparseCall *call) {
    uint64_t hash =
        operands_hash_scalars(context_signature(call->context), call->alpha, call->beta);
    hash = operands_hash_scalars(hash, weft_real(call->filter_eps),
                                 (weft_scalar){call->flags, call->has_provider});
    for (int i = 0; i < 3 && call->sparse[i]; i++) {
        hash = hash_add(hash, (int64_t)sparse_signature(call->sparse[i]));
    }
    for (int i = 0; i < 2; i++) {
        hash = hash_add(hash, call->dense[i] ? (int64_t)matrix_signature(call->dense[i]) : 0);
        hash = hash_add(hash, call->ops[i]);
    }
    return hash;
}

weft_status sparse_vote(const SparseCall *call, weft_status status, int64_t *numbers, int count) {
    if (!call->context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    if (status == WEFT_OK) {
        status = operands_check_scalars(call->sparse[0]->type, call->alpha, call->beta);
    }
    return comm_vote(&call->context->comm, status, status == WEFT_OK ? signature_of(call) : 0,
                     numbers, count);
}
