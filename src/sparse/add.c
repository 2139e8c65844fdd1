/* Sparse sums and transposes, and conversions to and from dense. */
#include "base/status.h"
#include "base/traps.h"
#include "sparse/exchange/delivery.h"
#include "sparse/matrix/call.h"

static weft_status check(const weft_context *context, weft_op op, weft_scalar alpha,
                         const weft_sparse *a, weft_scalar beta, const weft_sparse *c) {
    TRY(sparse_check_input(context, "A", op, a, c));
    TRY(a->structure == WEFT_HERMITIAN ? sparse_check_factor(c, "alpha", alpha) : WEFT_OK);
    TRY(sparse_check_factor(c, "beta", beta));
    TRY(sparse_check_sizes(view_of(a, op), ROWS, &c->blockings[ROWS], "the rows of op(A) and C"));
    return sparse_check_sizes(view_of(a, op), COLUMNS, &c->blockings[COLUMNS],
                              "the columns of op(A) and C");
}

static void send_blocks(Delivery *delivery, const void *view) {
    for (BlockWalk walk = walk_start(*(const SparseView *)view); walk_next(&walk);) {
        delivery_add_block(delivery, walk_index(&walk, ROWS), walk_index(&walk, COLUMNS),
                           patch_of_block(&walk));
    }
}

weft_status weft_sparse_add(weft_context *context, weft_op op, weft_scalar alpha,
                            const weft_sparse *a, weft_scalar beta, weft_sparse *c) {
    TRY(sparse_agree(&(SparseCall){context, {a, c}, .ops = {op}, alpha, beta},
                     check(context, op, alpha, a, beta, c)));
    Delivery delivery;
    TRY(delivery_open(&delivery, (AnyMatrix){.sparse = c}));
    delivery.alpha = alpha;
    delivery.adds = !scalar_is(beta, 0);
    delivery.beta = beta;
    context_note_plan(context, WEFT_ALGORITHM_AUTO, 0, 1);
    const SparseView all = view_of(a, op);
    const SparseView summand = scalar_is(alpha, 0) ? view_part(all, ROWS, (Range){0, 0}) : all;
    traps_suspend(1);
    const weft_status status = delivery_run(&delivery, send_blocks, &summand);
    sparse_sort(c);
    traps_resume(1);
    return status;
}

static weft_status check_conversion(const weft_sparse *sparse, const weft_matrix *dense) {
    if (!dense || dense->grid->context != sparse->grid->context || dense->type != sparse->type ||
        matrix_extent(dense, ROWS) != weft_sparse_rows(sparse) ||
        matrix_extent(dense, COLUMNS) != weft_sparse_columns(sparse)) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the dense and the sparse matrix differ in shape, type or context");
    }
    return dense->is_on_device ? FAIL(WEFT_ERROR_ARGUMENT, "the dense matrix must lie on the host")
                               : WEFT_OK;
}

/* Looking for zeros compares values that the caller only asked to copy, so traps are suspended. */
static weft_status convert(const weft_sparse *sparse, const weft_matrix *dense, AnyMatrix target) {
    TRY(sparse_agree(&(SparseCall){sparse->grid->context, {sparse}, .dense = {dense}},
                     check_conversion(sparse, dense)));
    Delivery delivery;
    TRY(delivery_open(&delivery, target));
    delivery.skips_zeros = target.sparse;
    traps_suspend(1);
    const weft_status status = target.sparse ? delivery_of_dense(&delivery, dense, false, 0, 0)
                                             : delivery_of_sparse(&delivery, sparse, false, 0, 0);
    traps_resume(1);
    return status;
}

weft_status weft_sparse_from_dense(weft_sparse *sparse, const weft_matrix *dense) {
    return convert(sparse, dense, (AnyMatrix){.sparse = sparse});
}

weft_status weft_sparse_to_dense(const weft_sparse *sparse, weft_matrix *dense) {
    return convert(sparse, dense, (AnyMatrix){.dense = dense});
}
