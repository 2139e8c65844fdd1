/* Work on single blocks and on stacks of block products. */
#include "backend/blas/blas.h"
#include "backend/cpu/kernels.h"

/* From this size on, BLAS earns back what it spends on packing each block. */
enum { LEAST_BLAS_BLOCK = 64 };

void backend_copy_block(const Backend *backend, weft_type type, const BlockCopy *block,
                        bool transpose, const Update *update) {
    backend->kernels->typed[type]->copy_block(block, transpose, update);
}

double backend_squared_norm(const Backend *backend, weft_type type, const void *values,
                            int64_t count) {
    return backend->kernels->typed[type]->squared_norm(values, count);
}

static void stack_by_blas(const Backend *backend, const Stack *stack) {
    const BlasThreads before = blas_set_threads(1);
    for (const ProductGroup *group = stack->groups; group < stack->groups + stack->count; group++) {
        for (int i = 0; i < group->count; i++) {
            const BlockProduct *product = &group->products[i];
            const weft_scalar beta = weft_real(i == 0 && group->is_fresh ? 0 : 1);
            blas_gemm(&(GemmTask){stack->type, WEFT_OP_N, WEFT_OP_N, stack->m, stack->n, product->k,
                                  stack->alpha, beta, product->a, product->b, group->c, stack->m,
                                  product->k, stack->m});
        }
        *group->norm_bound = (float)backend_squared_norm(backend, stack->type, group->c,
                                                         (int64_t)stack->m * stack->n);
    }
    blas_restore_threads(&before);
}

Venue backend_stack(const Backend *backend, const Stack *stack) {
    /* All threads or none, or a block's bits would depend on which of them took it. */
    const bool all_may_call = backend->threads <= blas_most_callers();
    if (stack->m >= LEAST_BLAS_BLOCK && stack->n >= LEAST_BLAS_BLOCK && all_may_call) {
        stack_by_blas(backend, stack);
        return ON_BLAS;
    }
    backend->kernels->typed[stack->type]->stack(stack);
    return ON_KERNEL;
}
