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
#include "sparse/matrix/call.h"
#include "sparse/multiply_vectors.h"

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
    const int64_t m = op == WEFT_OP_N ? weft_sparse_rows(a) : weft_sparse_columns(a);
    const int64_t k = op == WEFT_OP_N ? weft_sparse_columns(a) : weft_sparse_rows(a);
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

/* `widths` has room for a number for each rank. */
static weft_status create_matrices(DenseProduct *product, int *widths) {
    const weft_sparse *a = product->a;
    const int parts = a->grid->map.shape[product->summed];
    for (int part = 0; part < parts; part++) {
        widths[part] = product->width;
    }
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
    const int *owners = product->a->blockings[product->summed].owners;
    for (BlockWalk walk = walk_start(view_of(product->stacked, WEFT_OP_N)); walk_next(&walk);) {
        delivery_add_block(delivery, walk_index(&walk, ROWS), owners[walk_index(&walk, ROWS)],
                           patch_of_block(&walk));
    }
}

/* partial = A spread, or op(spread) A */
static weft_status multiply(weft_context *context, const DenseProduct *product,
                            const weft_matrix *x) {
    Delivery delivery;
    TRY(delivery_open(&delivery, (AnyMatrix){.sparse = product->stacked}));
    TRY(delivery_of_dense(&delivery, x, false, 0, 0));
    TRY(delivery_open(&delivery, (AnyMatrix){.sparse = product->spread}));
    TRY(delivery_run(&delivery, send_to_own_column, product));
    const bool is_plain = product->op == WEFT_OP_N;
    return weft_sparse_multiply(
        context, product->op, WEFT_OP_N, weft_real(1), is_plain ? product->a : product->spread,
        is_plain ? product->spread : product->a, weft_real(0), product->partial, 0, 0);
}

static void send_partial_sums(Delivery *delivery, const void *user) {
    const DenseProduct *product = user;
    const SparseView sums = view_of(product->partial, product->op);
    for (BlockWalk walk = walk_start(sums); walk_next(&walk);) {
        Patch patch = patch_of_block(&walk);
        patch.corner[ROWS] = view_blocking(&sums, ROWS)->starts[walk_index(&walk, ROWS)];
        delivery_add(delivery, &patch);
    }
}

static weft_status add_to_y(const DenseProduct *product, weft_scalar alpha, weft_scalar beta,
                            weft_matrix *y) {
    Delivery delivery;
    TRY(delivery_open(&delivery, (AnyMatrix){.dense = y}));
    delivery.alpha = alpha;
    delivery.beta = beta;
    delivery.adds = true;
    traps_suspend(1);
    const weft_status status = delivery_run(&delivery, send_partial_sums, product);
    traps_resume(1);
    return status;
}

weft_status weft_sparse_multiply_dense(weft_context *context, weft_op op, weft_scalar alpha,
                                       const weft_sparse *a, const weft_matrix *x, weft_scalar beta,
                                       weft_matrix *y) {
    int *widths = context ? malloc(sizeof(int) * (size_t)context->comm.ranks) : NULL;
    weft_status status = sparse_agree(
        &(SparseCall){context, {a}, {x, y}, {op}, alpha, .beta = beta},
        widths ? check(context, op, a, x, y) : FAIL(WEFT_ERROR_MEMORY, "out of memory"));
    if (status == WEFT_OK && !scalar_is(alpha, 0) && vectors_suit(op, a, y->layout.columns)) {
        free(widths);
        return vectors_multiply(alpha, a, x, beta, y);
    }
    DenseProduct product = {a, op, .summed = op == WEFT_OP_N ? COLUMNS : ROWS};
    if (status == WEFT_OK) {
        product.width = (int)matrix_extent(y, COLUMNS);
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
