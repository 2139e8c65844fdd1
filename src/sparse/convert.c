/* The same values in other blocks, or in another type. */
#include "base/status.h"
#include "base/traps.h"
#include "sparse/exchange/delivery.h"

static inline __attribute__((always_inline)) void
convert_as(weft_type from, const void *source, weft_type to, void *target, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        element_store(to, target, i, element_load(from, source, i));
    }
}

static void convert_values(weft_type from, const void *source, weft_type to, void *target,
                           int64_t count) {
    const int64_t reals = count * (1 + elements[from].is_complex);
    if (elements[from].is_complex != elements[to].is_complex) {
        convert_as(from, source, to, target, count);
    } else if (elements[from].bytes > elements[to].bytes) {
        convert_as(WEFT_FLOAT64, source, WEFT_FLOAT32, target, reals);
    } else {
        convert_as(WEFT_FLOAT32, source, WEFT_FLOAT64, target, reals);
    }
}

static weft_status convert_type(const weft_sparse *a, weft_sparse *c) {
    weft_sparse_clear(c);
    for (weft_block block = {0}; weft_sparse_next(a, &block);) {
        const Block *made = sparse_place(c, block.row, block.column, NULL, &(bool){0});
        TRY(made ? WEFT_OK : sparse_out_of_memory(c));
        convert_values(a->type, block.values, c->type, made->values,
                       (int64_t)block.rows * block.columns);
    }
    return WEFT_OK;
}

static weft_status check(const weft_sparse *a, const weft_sparse *c) {
    if (!c || a == c || a->grid->context != c->grid->context ||
        weft_sparse_rows(a) != weft_sparse_rows(c) ||
        weft_sparse_columns(a) != weft_sparse_columns(c)) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "a conversion needs two matrices of one shape and context");
    }
    weft_sparse retyped = *a;
    retyped.type = c->type;
    if (a->type != c->type && sparse_signature(&retyped) != sparse_signature(c)) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "a matrix of another type must have the same grid, blocks and structure");
    }
    return elements[a->type].is_complex && !elements[c->type].is_complex
               ? FAIL(WEFT_ERROR_ARGUMENT, "complex values cannot become %s",
                      elements[c->type].name)
               : WEFT_OK;
}

weft_status weft_sparse_convert(const weft_sparse *a, weft_sparse *c) {
    TRY(a ? WEFT_OK : FAIL(WEFT_ERROR_ARGUMENT, "A is NULL"));
    const Communicator *comm = &a->grid->context->comm;
    TRY(comm_agree_on(comm, check(a, c),
                      hash_add(sparse_signature(a), c ? (int64_t)sparse_signature(c) : 0)));
    Delivery delivery;
    TRY(a->type == c->type ? delivery_open(&delivery, (AnyMatrix){.sparse = c}) : WEFT_OK);
    delivery.skips_zeros = true;
    traps_suspend(1);
    const weft_status status = a->type == c->type ? delivery_of_sparse(&delivery, a, false, 0, 0)
                                                  : comm_agree(comm, convert_type(a, c));
    traps_resume(1);
    return status;
}
