#include "sparse/matrix/checks.h"

#include "base/status.h"
#include "dense/operands.h"

weft_status sparse_check_input(const weft_context *context, const char *name, weft_op op,
                               const weft_sparse *input, const weft_sparse *c) {
    if (!input || !c || input == c) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s and C must be two matrices, but are %s on rank %d",
                    name, input && c ? "the same" : "not both there", context->comm.rank);
    }
    TRY(operands_check_op(name, op));
    if (input->grid->context != context || c->grid->context != context || input->type != c->type) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s and C must both %s", name,
                    input->type != c->type ? "have one type" : "belong to the context of the call");
    }
    return WEFT_OK;
}

weft_status sparse_check_sizes(const Blocking *a, const Blocking *b, const char *meeting) {
    if (blocking_same_sizes(a, b)) {
        return WEFT_OK;
    }
    return FAIL(WEFT_ERROR_ARGUMENT, "%s are not cut into the same block sizes (%d and %d blocks)",
                meeting, a->count, b->count);
}
