#include "scalapack/direct.h"

#include <assert.h>

/* Past these, Weft's threads and kernels make up for its fixed cost. */
enum { MOST_PRODUCTS = 1 << 16, MOST_ADDED_PER_RANK = 1 << 15, MOST_TRANSPOSED = 1 << 9 };

/* The grid row or column that holds all of the part along a dimension, or -1. */
static int sole_owner(const Call *call, const Part *part, int dimension) {
    const weft_layout *layout = &part->layout;
    if (call->operands[C].placement.shape[dimension] == 1) {
        return 0;
    }
    if (dimension == ROW) {
        return layout->first_rows >= layout->rows ? layout->source_row : -1;
    }
    return layout->first_columns >= layout->columns ? layout->source_column : -1;
}

static bool is_on_one_rank_with_c(const Call *call, const Part parts[OPERANDS], int input) {
    for (int d = ROW; d <= COLUMN; d++) {
        const int owner = sole_owner(call, &parts[C], d);
        if (owner < 0 || sole_owner(call, &parts[input], d) != owner) {
            return false;
        }
    }
    return true;
}

static bool are_dealt_alike(const weft_layout *a, const weft_layout *c) {
    return a->block_rows == c->block_rows && a->block_columns == c->block_columns &&
           a->first_rows == c->first_rows && a->first_columns == c->first_columns &&
           a->source_row == c->source_row && a->source_column == c->source_column;
}

bool direct_applies(const Call *call, const Part parts[OPERANDS], bool has_threads) {
    if (call->operands[A].grid != call->operands[C].grid) {
        return false;
    }
    const int64_t area = (int64_t)call->m * call->n;
    if (call_multiplies(call)) {
        return call->k > 0 && area <= MOST_PRODUCTS && area * call->k <= MOST_PRODUCTS &&
               is_on_one_rank_with_c(call, parts, A) && is_on_one_rank_with_c(call, parts, B);
    }
    const bool is_complex = call->type == WEFT_COMPLEX64 || call->type == WEFT_COMPLEX128;
    if (call->ops[A] != WEFT_OP_N) {
        return !is_complex && area <= MOST_TRANSPOSED && is_on_one_rank_with_c(call, parts, A);
    }
    const int *shape = call->operands[C].placement.shape;
    /* On a large sum, Weft gains only by threads or by writing C past the cache. */
    const bool weft_gains = (has_threads || call->beta.real == 0) &&
                            area > (int64_t)MOST_ADDED_PER_RANK * shape[ROW] * shape[COLUMN];
    return !weft_gains && call->alpha.imaginary == 0 && call->beta.imaginary == 0 &&
           (are_dealt_alike(&parts[A].layout, &parts[C].layout) ||
            is_on_one_rank_with_c(call, parts, A));
}

static void multiply(const Call *call, const Part parts[OPERANDS]) {
    __attribute__((unused)) const weft_status status =
        weft_blas_gemm(call->type, call->ops[A], call->ops[B], call->m, call->n, call->k,
                       call->alpha, parts[A].data, parts[A].stride, parts[B].data, parts[B].stride,
                       call->beta, parts[C].data, parts[C].stride);
    assert(status == WEFT_OK); /* the call has been checked, and its context has a BLAS */
}

#ifdef __x86_64__
#define WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

#define EACH_IN_COLUMN(statement)                                                                  \
    _Pragma("omp simd") for (int64_t i = 0; i < length; i++) {                                     \
        statement;                                                                                 \
    }

/* With real scalars, a complex column is a real one of twice the length. */
#define DEFINE_ADD(name, Real)                                                                     \
    WIDEST_VECTORS static void name(const Call *call, const Part *a, const Part *c) {              \
        typedef Real Value;                                                                        \
        const int64_t width = weft_type_size(call->type) / (int)sizeof(Value);                     \
        const int64_t length = c->rows * width;                                                    \
        const int64_t down = a->stride;                                                            \
        const bool transposes = call->ops[A] != WEFT_OP_N;                                         \
        const Value alpha = (Value)call->alpha.real;                                               \
        const Value beta = (Value)call->beta.real;                                                 \
        const bool moves = alpha == 1 && beta == 0; /* a product traps on a signalling NaN */      \
        for (int64_t j = 0; j < c->columns; j++) {                                                 \
            const Value *from = (const Value *)a->data + (transposes ? j : j * down * width);      \
            Value *to = (Value *)c->data + j * c->stride * width;                                  \
            if (moves && transposes) {                                                             \
                EACH_IN_COLUMN(to[i] = from[i * down])                                             \
            } else if (moves) {                                                                    \
                EACH_IN_COLUMN(to[i] = from[i])                                                    \
            } else if (transposes) {                                                               \
                for (int64_t i = 0; i < length; i++) {                                             \
                    to[i] = beta == 0 ? alpha * from[i * down]                                     \
                                      : alpha * from[i * down] + beta * to[i];                     \
                }                                                                                  \
            } else if (beta == 0) {                                                                \
                EACH_IN_COLUMN(to[i] = alpha * from[i])                                            \
            } else {                                                                               \
                EACH_IN_COLUMN(to[i] = alpha * from[i] + beta * to[i])                             \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_ADD(add_floats, float)
DEFINE_ADD(add_doubles, double)

void direct_run(const Call *call, const Part parts[OPERANDS]) {
    if (!parts[C].data) {
        return;
    }
    if (call_multiplies(call)) {
        multiply(call, parts);
    } else if (call->type == WEFT_FLOAT32 || call->type == WEFT_COMPLEX64) {
        add_floats(call, &parts[A], &parts[C]);
    } else {
        add_doubles(call, &parts[A], &parts[C]);
    }
}
