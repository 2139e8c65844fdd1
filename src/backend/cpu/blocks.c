/* Work on single blocks and on stacks of block products. */
#include "backend/cpu/gemm.h"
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
    const Backend alone = {.kernels = backend->kernels, .threads = 1};
    for (const ProductGroup *group = stack->groups; group < stack->groups + stack->count; group++) {
        for (int i = 0; i < group->count; i++) {
            const BlockProduct *product = &group->products[i];
            const weft_scalar beta = weft_real(i == 0 && group->is_fresh ? 0 : 1);
            backend_gemm(&alone, &(GemmTask){stack->type, WEFT_OP_N, WEFT_OP_N, stack->m, stack->n,
                                             product->k, stack->alpha, beta, product->a, product->b,
                                             group->c, stack->m, product->k, stack->m});
        }
        *group->norm = (float)backend_squared_norm(backend, stack->type, group->c,
                                                   (int64_t)stack->m * stack->n);
    }
}

Venue backend_stack(const Backend *backend, const Stack *stack) {
    if (stack->m >= LEAST_BLAS_BLOCK && stack->n >= LEAST_BLAS_BLOCK && blas_is_thread_safe()) {
        stack_by_blas(backend, stack);
        return ON_BLAS;
    }
    backend->kernels->typed[stack->type]->stack(stack);
    return ON_KERNEL;
}
