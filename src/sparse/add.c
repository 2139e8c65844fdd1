/* Sparse sums and transposes, and conversions to and from dense.
 *
 * Looking for zeros compares values that the caller only asked to copy, so traps are suspended. */
#include "base/status.h"
#include "base/traps.h"
#include "dense/operands.h"
#include "sparse/exchange/delivery.h"
#include "sparse/matrix/checks.h"

static weft_status check(const weft_context *context, weft_op op, const weft_sparse *a,
                         const weft_sparse *c) {
    TRY(sparse_check_input(context, "A", op, a, c));
    TRY(sparse_check_sizes(blocking_of_op(a, op, ROWS), &c->blockings[ROWS],
                           "the rows of op(A) and C"));
    return sparse_check_sizes(blocking_of_op(a, op, COLUMNS), &c->blockings[COLUMNS],
                              "the columns of op(A) and C");
}

typedef struct {
    const weft_sparse *matrix; /* NULL if it adds nothing */
    bool transpose;
} Summand;

static void send_blocks(Delivery *delivery, const void *user) {
    const Summand *a = user;
    const bool transpose = a->transpose;
    for (weft_block block = {0}; a->matrix && weft_sparse_next(a->matrix, &block);) {
        const Patch patch = {.extent = {transpose ? block.columns : block.rows,
                                        transpose ? block.rows : block.columns},
                             .values = block.values,
                             .stride = block.rows,
                             .transpose = transpose};
        delivery_add_block(delivery, transpose ? block.column : block.row,
                           transpose ? block.row : block.column, &patch);
    }
}

static weft_status resume_traps(weft_status status) {
    traps_resume(1);
    return status;
}

weft_status weft_sparse_add(weft_context *context, weft_op op, weft_scalar alpha,
                            const weft_sparse *a, weft_scalar beta, weft_sparse *c) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    weft_status status = check(context, op, a, c);
    uint64_t signature =
        operands_hash_scalars(hash_add(context_signature(context), op), alpha, beta);
    if (status == WEFT_OK) {
        status = operands_check_scalars(c->type, alpha, beta);
        signature = hash_add(hash_add(signature, (int64_t)sparse_signature(a)),
                             (int64_t)sparse_signature(c));
    }
    TRY(comm_agree_on(&context->comm, status, signature));
    Delivery delivery;
    TRY(delivery_open(&delivery, (AnyMatrix){.sparse = c}));
    delivery.update =
        (Update){.alpha = alpha, .conjugate = op == WEFT_OP_C && elements[c->type].is_complex};
    delivery.adds = !scalar_is(beta, 0);
    delivery.beta = beta;
    context_note_plan(context, WEFT_ALGORITHM_AUTO, 0, 1);
    const Summand summand = {scalar_is(alpha, 0) ? NULL : a, op != WEFT_OP_N};
    traps_suspend(1);
    status = delivery_run(&delivery, send_blocks, &summand);
    sparse_put_in_order(c);
    return resume_traps(status);
}

static weft_status start_conversion(const weft_sparse *sparse, const weft_matrix *dense,
                                    AnyMatrix target, Delivery *delivery) {
    const weft_context *context = sparse->grid->context;
    const bool fits = dense && dense->grid->context == context && dense->type == sparse->type &&
                      matrix_extent(dense, ROWS) == blocking_extent(&sparse->blockings[ROWS]) &&
                      matrix_extent(dense, COLUMNS) == blocking_extent(&sparse->blockings[COLUMNS]);
    weft_status status =
        fits ? WEFT_OK
             : FAIL(WEFT_ERROR_ARGUMENT,
                    "the dense and the sparse matrix differ in shape, type or context");
    if (fits && dense->is_on_device) {
        status = FAIL(WEFT_ERROR_ARGUMENT, "the dense matrix must lie on the host");
    }
    TRY(comm_agree_on(
        &context->comm, status,
        hash_add(sparse_signature(sparse),
                 fits ? (int64_t)(matrix_signature(dense) ^ context_signature(context)) : 0)));
    return delivery_open(delivery, target);
}

weft_status weft_sparse_from_dense(weft_sparse *sparse, const weft_matrix *dense) {
    Delivery delivery;
    TRY(start_conversion(sparse, dense, (AnyMatrix){.sparse = sparse}, &delivery));
    delivery.skips_zeros = true;
    traps_suspend(1);
    return resume_traps(delivery_of_dense(&delivery, dense, false, 0, 0));
}

weft_status weft_sparse_to_dense(const weft_sparse *sparse, weft_matrix *dense) {
    Delivery delivery;
    TRY(start_conversion(sparse, dense, (AnyMatrix){.dense = dense}, &delivery));
    traps_suspend(1);
    return resume_traps(delivery_of_sparse(&delivery, sparse, 0, 0));
}
