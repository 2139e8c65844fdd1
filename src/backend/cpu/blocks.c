/* Work on single blocks and on stacks of block products. */
#include "backend/blas/blas.h"
#include "backend/cpu/kernels.h"

#include <math.h>

/* From this size on, blocks go to BLAS, which packs each of them. With an OpenBLAS that has
 * AVX-512, Weft's kernels take 0.98 times its time at 64, 0.64 at 128, and 1.54 at 1200. */
enum { LEAST_BLAS_BLOCK = 64 };

void backend_copy_block(const Backend *backend, weft_type type, const BlockCopy *block,
                        bool transpose, const Update *update) {
    backend->kernels->typed[type]->copy_block(block, transpose, update);
}

void backend_copy_ragged(const Backend *backend, const RaggedCopy *copy) {
    backend->kernels->typed[copy->type]->copy_ragged(copy);
}

void backend_copy_blocks(const Backend *backend, weft_type type, const BlockCopy *blocks, int count,
                         bool adds) {
    backend->kernels->typed[type]->copy_blocks(blocks, count, adds);
}

double backend_squared_norm(const Backend *backend, weft_type type, const void *values,
                            int64_t count) {
    return backend->kernels->typed[type]->squared_norm(values, count);
}

double backend_largest(const Backend *backend, weft_type type, const void *values, int64_t count) {
    return backend->kernels->typed[type]->largest(values, count);
}

weft_scalar backend_dot(const Backend *backend, weft_type type, const void *a, const void *b,
                        int64_t count) {
    return backend->kernels->typed[type]->dot(a, b, count);
}

void backend_scale_each(const Backend *backend, weft_type type, void *values, int64_t count,
                        const void *factors, bool is_one_factor) {
    backend->kernels->typed[type]->scale_each(values, count, factors, is_one_factor);
}

uint64_t backend_filter_mask(const Backend *backend, BlockFilter filter, const float *norms) {
    return backend->kernels->filter_mask(filter, norms);
}

static void group_by_blas(const Backend *backend, const Stack *stack, const ProductGroup *group) {
    const BlasThreads before = blas_set_threads(1);
    const int m = group->m;
    const int n = group->n;
    const int k = group->k;
    for (int i = 0; i < group->count; i++) {
        const BlockProduct *product = &stack->products[group->first + i];
        const weft_scalar beta = weft_real(i == 0 && group->is_fresh ? 0 : 1);
        blas_gemm(&(GemmTask){stack->type, stack->op_a, stack->op_b, m, n, k, stack->alpha, beta,
                              product->a, product->b, group->c, stack->op_a == WEFT_OP_N ? m : k,
                              stack->op_b == WEFT_OP_N ? k : n, m});
    }
    *group->norm_bound = (float)backend_squared_norm(backend, stack->type, group->c, 1);
    blas_restore_threads(&before);
}

/* All threads call BLAS or none, or a block's bits would depend on which of them took it. */
bool backend_stack_uses_blas(const Backend *backend, int m, int n) {
    return m >= LEAST_BLAS_BLOCK && n >= LEAST_BLAS_BLOCK &&
           backend->threads <= blas_most_callers();
}

/* On full matrices of doubles in blocks of 23 to 60, stacks take 0.8 to 0.9 times as long as large
 * calls to OpenBLAS with AVX-512, 0.95 to 0.98 times if both have AVX2, and 0.55 times if only
 * OpenBLAS lacks AVX-512. In blocks of 17, or of 25, whose last vector is nearly empty, they take
 * 1.1 to 1.2 times as long. Other types and processors were not measured. */
bool backend_stack_rivals_blas(const Backend *backend, weft_type type, double m, double n,
                               double k) {
    enum { LEAST_RIVAL_BLOCK = 22 };
    return type == WEFT_FLOAT64 && backend->kernels != &kernels_portable &&
           fmin(fmin(m, n), k) >= LEAST_RIVAL_BLOCK && fmax(m, n) < LEAST_BLAS_BLOCK &&
           m >= 0.85 * 8 * ceil(m / 8);
}

/* Each element of C ends in a sum across a vector, which k must be long enough to pay for. And A's
 * block must be narrow, or transposing it once costs less than those sums. Always transposing
 * makes the long-k benchmark take 1.6 times as long. */
bool backend_stack_runs_along_k(double m, double n, double k) {
    return k >= 2 * (m + n);
}

void backend_stack(const Backend *backend, const Stack *stack) {
    Stack part = *stack;
    for (const ProductGroup *end = stack->groups + stack->count; part.groups < end;) {
        part.count = 0;
        while (part.groups + part.count < end &&
               !backend_stack_uses_blas(backend, part.groups[part.count].m,
                                        part.groups[part.count].n)) {
            part.count++;
        }
        if (part.count > 0) {
            backend->kernels->typed[stack->type]->stack(&part);
            part.groups += part.count;
        } else {
            group_by_blas(backend, stack, part.groups++);
        }
    }
}
