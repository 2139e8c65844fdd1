/* A block-sparse matrix times a few dense columns.
 *
 * X is spread over as many block columns as A's summed dimension has owners: each of its block rows
 * lies in the one of its owner. A block of A then meets blocks in only its own grid column, so the
 * block-sparse multiply leaves it where it is. The product has a partial sum for each owner, and
 * these are added to Y. For a transposed A, it is the transposed product that is made. */
#include "base/status.h"
#include "base/traps.h"
#include "dense/operands.h"
#include "sparse/exchange/delivery.h"
#include "sparse/matrix/checks.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const weft_sparse *a;
    weft_op op;
    int summed; /* A's stored dimension that meets X */
    int width;
    weft_sparse *stacked, *spread, *partial;
} DenseProduct;

static weft_status check(const weft_context *context, weft_op op, const weft_sparse *a,
                         const weft_matrix *x, const weft_matrix *y) {
    TRY(operands_check_op("A", op));
    TRY(operands_check_pair(context, "X", WEFT_OP_N, x, "Y", y));
    if (!a || a->grid->context != context || a->type != y->type) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "A must have Y's type, and belong to the context of the call");
    }
    if (x->is_on_device || y->is_on_device || x->structure != WEFT_GENERAL ||
        y->structure != WEFT_GENERAL) {
        return FAIL(WEFT_ERROR_ARGUMENT, "X and Y must be general, and lie on the host");
    }
    const int64_t m = blocking_extent(blocking_of_op(a, op, ROWS));
    const int64_t k = blocking_extent(blocking_of_op(a, op, COLUMNS));
    const int64_t n = matrix_extent(y, COLUMNS);
    if (matrix_extent(y, ROWS) != m || matrix_extent(x, ROWS) != k ||
        matrix_extent(x, COLUMNS) != n || n > WEFT_MAX_BLOCK) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "op(A) is %" PRId64 " x %" PRId64 ", so X needs %" PRId64 " rows and Y %" PRId64
                    ", and both the same columns, at most %d",
                    m, k, k, m, WEFT_MAX_BLOCK);
    }
    return WEFT_OK;
}

/* `widths` has X's once for each owner. */
static weft_status create_matrices(DenseProduct *product, const int *widths) {
    const weft_sparse *a = product->a;
    const int parts = a->grid->map.shape[product->summed];
    const weft_blocking by_owner = {parts, widths, NULL};
    const weft_blocking free = blocking_as_given(&a->blockings[!product->summed]);
    weft_blocking summed = blocking_as_given(&a->blockings[product->summed]);
    summed.owners = NULL;
    TRY(weft_sparse_create(a->grid, a->type, &summed, &(weft_blocking){1, widths, NULL},
                           &product->stacked));
    TRY(weft_sparse_create(a->grid, a->type, &summed, &by_owner, &product->spread));
    const bool is_plain = product->op == WEFT_OP_N;
    return weft_sparse_create(a->grid, a->type, is_plain ? &free : &by_owner,
                              is_plain ? &by_owner : &free, &product->partial);
}

static void send_to_own_column(Delivery *delivery, const void *user) {
    const DenseProduct *product = user;
    for (weft_block block = {0}; weft_sparse_next(product->stacked, &block);) {
        delivery_add_block(
            delivery, block.row, product->a->blockings[product->summed].owners[block.row],
            &(Patch){.extent = {block.rows, block.columns}, block.values, .stride = block.rows});
    }
}

static weft_status spread_x(const DenseProduct *product, const weft_matrix *x) {
    Delivery delivery;
    TRY(delivery_open(&delivery, (AnyMatrix){.sparse = product->stacked}));
    TRY(delivery_of_dense(&delivery, x, false, 0, 0));
    TRY(delivery_open(&delivery, (AnyMatrix){.sparse = product->spread}));
    return delivery_run(&delivery, send_to_own_column, product);
}

static void send_partial_sums(Delivery *delivery, const void *user) {
    const DenseProduct *product = user;
    const bool is_plain = product->op == WEFT_OP_N;
    for (weft_block block = {0}; weft_sparse_next(product->partial, &block);) {
        delivery_add(delivery, &(Patch){{is_plain ? block.first_row : block.first_column, 0},
                                        {is_plain ? block.rows : block.columns, product->width},
                                        block.values,
                                        block.rows,
                                        !is_plain});
    }
}

static weft_status add_to_y(const DenseProduct *product, weft_scalar alpha, weft_scalar beta,
                            weft_matrix *y) {
    Delivery delivery;
    TRY(delivery_open(&delivery, (AnyMatrix){.dense = y}));
    delivery.update = (Update){
        .alpha = alpha, .conjugate = product->op == WEFT_OP_C && elements[y->type].is_complex};
    delivery.beta = beta;
    delivery.adds = true;
    traps_suspend(1);
    const weft_status status = delivery_run(&delivery, send_partial_sums, product);
    traps_resume(1);
    return status;
}

static weft_status multiply(weft_context *context, const DenseProduct *product,
                            const weft_matrix *x) {
    const bool is_plain = product->op == WEFT_OP_N;
    TRY(spread_x(product, x));
    return weft_sparse_multiply(
        context, product->op, WEFT_OP_N, weft_real(1), is_plain ? product->a : product->spread,
        is_plain ? product->spread : product->a, weft_real(0), product->partial, 0, 0);
}

static uint64_t signature_of(const weft_context *context, weft_op op, const weft_sparse *a,
                             const weft_matrix *x, const weft_matrix *y) {
    const uint64_t hash =
        hash_add(hash_add(context_signature(context), op), (int64_t)sparse_signature(a));
    return hash_add(hash_add(hash, (int64_t)matrix_signature(x)), (int64_t)matrix_signature(y));
}

weft_status weft_sparse_multiply_dense(weft_context *context, weft_op op, weft_scalar alpha,
                                       const weft_sparse *a, const weft_matrix *x, weft_scalar beta,
                                       weft_matrix *y) {
    if (!context) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the context is NULL");
    }
    int *widths = malloc(sizeof(int) * (size_t)context->comm.ranks);
    weft_status status =
        widths ? check(context, op, a, x, y) : FAIL(WEFT_ERROR_MEMORY, "out of memory");
    status = status == WEFT_OK ? operands_check_scalars(y->type, alpha, beta) : status;
    status = comm_agree_on(
        &context->comm, status,
        status == WEFT_OK ? operands_hash_scalars(signature_of(context, op, a, x, y), alpha, beta)
                          : 0);
    DenseProduct product = {a, op, .summed = op == WEFT_OP_N ? COLUMNS : ROWS};
    if (status == WEFT_OK) {
        product.width = (int)matrix_extent(y, COLUMNS);
        for (int rank = 0; rank < context->comm.ranks; rank++) {
            widths[rank] = product.width;
        }
        status = create_matrices(&product, widths);
    }
    status = status == WEFT_OK && !scalar_is(alpha, 0) ? multiply(context, &product, x) : status;
    status = status == WEFT_OK ? add_to_y(&product, alpha, beta, y) : status;
    weft_sparse_free(product.stacked);
    weft_sparse_free(product.spread);
    weft_sparse_free(product.partial);
    free(widths);
    return status;
}
