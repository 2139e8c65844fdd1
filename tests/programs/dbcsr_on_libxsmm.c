/* conda-forge builds DBCSR without LIBXSMM, which its users would have. Preloaded, this gives its
 * stacks of real products to LIBXSMM's kernels, so that it is a fair peer. */
#include "dbcsr/interface.h"

#include <dlfcn.h>
#include <libxsmm.h>

enum { LARGEST_PRODUCT = 64 * 64 * 64 }; /* LIBXSMM's default */

/* The places count from 1. */
typedef struct {
    int m, n, k, a, b, c, c_block;
} StackEntry;

#define PROCESS "__dbcsr_mm_hostdrv_MOD_dbcsr_mm_hostdrv_process"

void data_of_area(FortranVector *data, const void *area, void *,
                  void *) __asm__("__dbcsr_data_methods_low_MOD_dbcsr_get_data_p_d");
int type_of(const DbcsrMatrix *matrix) DBCSR_NAME(get_data_type);
void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const void *, const int *, const void *, const int *, const double *, void *,
            const int *);
void process(void *driver, const DbcsrMatrix *a, const DbcsrMatrix *b, const StackEntry *stack,
             const int *count, void *description, int *is_done, int *used_kernels) __asm__(PROCESS);

/* NULL for a product that LIBXSMM would leave to BLAS. */
static libxsmm_gemmfunction kernel_for(const StackEntry *x) {
    const libxsmm_datatype real = LIBXSMM_DATATYPE_F64;
    return (int64_t)x->m * x->n * x->k > LARGEST_PRODUCT
               ? NULL
               : libxsmm_dispatch_gemm(libxsmm_create_gemm_shape(x->m, x->n, x->k, x->m, x->k, x->m,
                                                                 real, real, real, real),
                                       0, 0);
}

/* The driver starts with the area that holds C's blocks. */
void process(void *driver, const DbcsrMatrix *a, const DbcsrMatrix *b, const StackEntry *stack,
             const int *count, void *description, int *is_done, int *used_kernels) {
    if (type_of(a) != DBCSR_REAL_8) {
        __typeof__(process) *own = NULL;
        *(void **)&own = dlsym(RTLD_NEXT, PROCESS);
        own(driver, a, b, stack, count, description, is_done, used_kernels);
        return;
    }
    const double one = 1;
    FortranVector data[3];
    dbcsr_get_data_d(&data[0], a, &one, NULL, NULL);
    dbcsr_get_data_d(&data[1], b, &one, NULL, NULL);
    data_of_area(&data[2], driver, NULL, NULL);
    libxsmm_gemmfunction kernel = NULL;
    libxsmm_gemm_param blocks = {0};
    for (const StackEntry *x = stack; x < stack + *count; x++) {
        if (x == stack || x->m != x[-1].m || x->n != x[-1].n || x->k != x[-1].k) {
            kernel = kernel_for(x);
        }
        blocks.a.primary = (double *)data[0].data + x->a - 1;
        blocks.b.primary = (double *)data[1].data + x->b - 1;
        blocks.c.primary = (double *)data[2].data + x->c - 1;
        if (kernel) {
            kernel(&blocks);
        } else {
            dgemm_("N", "N", &x->m, &x->n, &x->k, &one, blocks.a.primary, &x->m, blocks.b.primary,
                   &x->k, &one, blocks.c.primary, &x->m);
        }
    }
    *is_done = 1;
    *used_kernels = kernel != NULL;
}
