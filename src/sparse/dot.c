/* The dot product of two block-sparse matrices. */
#include "base/status.h"
#include "base/traps.h"
#include "sparse/matrix/checks.h"
#include "sparse/matrix/walk.h"

static weft_status check(const weft_sparse *a, const weft_sparse *b) {
    if (!b || b->grid->context != a->grid->context || b->type != a->type) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "a dot product needs two matrices of one type and context");
    }
    TRY(sparse_check_sizes(&a->blockings[ROWS], &b->blockings[ROWS], "the rows of A and B"));
    return sparse_check_sizes(&a->blockings[COLUMNS], &b->blockings[COLUMNS],
                              "the columns of A and B");
}

static weft_scalar dot_of_blocks(weft_type type, const void *a, const void *b, int64_t count) {
    weft_scalar sum = {0, 0};
    for (int64_t i = 0; i < count; i++) {
        const weft_scalar x = element_load(type, a, i);
        sum = scalar_sum(
            sum, scalar_product((weft_scalar){x.real, -x.imaginary}, element_load(type, b, i)));
    }
    return (weft_scalar){sum.real, elements[type].is_complex ? sum.imaginary : 0};
}

/* Collective. For matrices with the same owners. */
static weft_scalar dot_in_place(const weft_sparse *a, const weft_sparse *b) {
    traps_suspend(1);
    sparse_put_in_order(a);
    sparse_put_in_order(b);
    weft_scalar own = {0, 0};
    for (Walk walk = walk_all(a); walk_next_row(&walk);) {
        const BlockRow other = b->rows[walk.row];
        for (int place = 0; walk.block < walk.end && place < other.count;) {
            const int column = walk.block->column;
            const int other_column = other.blocks[place].column;
            if (column == other_column) {
                own = scalar_sum(own, dot_of_blocks(a->type, walk.block->values,
                                                    other.blocks[place].values,
                                                    sparse_block_elements(a, walk.row, column)));
            }
            walk.block += column <= other_column;
            place += other_column <= column;
        }
    }
    double sum[2] = {own.real, own.imaginary};
    comm_sum_reals(&a->grid->context->comm, sum, 2);
    traps_resume(1);
    return (weft_scalar){sum[0], sum[1]};
}

weft_status weft_sparse_dot(const weft_sparse *a, const weft_sparse *b, weft_scalar *dot) {
    if (!a) {
        return FAIL(WEFT_ERROR_ARGUMENT, "A is NULL");
    }
    weft_context *context = a->grid->context;
    weft_status status = check(a, b);
    const uint64_t hash = hash_add(context_signature(context), (int64_t)sparse_signature(a));
    TRY(comm_agree_on(&context->comm, status,
                      status == WEFT_OK ? hash_add(hash, (int64_t)sparse_signature(b)) : 0));
    weft_sparse *moved = NULL;
    if (sparse_signature(a) != sparse_signature(b)) {
        TRY(weft_sparse_create_like(a, &moved));
        status = weft_sparse_add(context, WEFT_OP_N, weft_real(1), b, weft_real(0), moved);
    }
    if (status == WEFT_OK) {
        *dot = dot_in_place(a, moved ? moved : b);
    }
    weft_sparse_free(moved);
    return status;
}
