/* The real BLAS of this build: Weft's products start none of its threads, and leave its settings as
 * they were. scripts/test-blas runs this on each vendor's. */
#include "backend/blas/blas.h"
#include "backend/blas/routines.h"
#include "support/expect.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

enum { ORDER = 400, TEAM = 2 };

static const char *const getters[] = {"omp_get_max_threads", "MKL_Get_Max_Threads",
                                      "bli_thread_get_num_threads", "bli_thread_get_jc_nt"};
enum { GETTERS = sizeof getters / sizeof *getters, SETTINGS = GETTERS + 2 };

static atomic_int started, calls;

/* Or 0, if this BLAS has no such function. */
static int ask(const char *name) {
    int (*getter)(void) = NULL;
    *(void **)&getter = dlsym(RTLD_DEFAULT, name);
    return getter ? getter() : 0;
}

/* A pthread build of OpenBLAS has its pool from the start, so there the count is watched. */
static int openblas_pool(void) {
    const bool has_pool = strstr(blas_name(), "OpenBLAS") && ask("openblas_get_parallel") == 1;
    return has_pool ? ask("openblas_get_num_threads") : 1;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*start)(void *), void *argument) {
    __typeof__(pthread_create) *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "pthread_create");
    started++;
    return real(thread, attributes, start, argument);
}

EXPORTED void dgemm_(const char *op_a, const char *op_b, const BlasInteger *m, const BlasInteger *n,
                     const BlasInteger *k, const void *alpha, const void *a, const BlasInteger *lda,
                     const void *b, const BlasInteger *ldb, const void *beta, void *c,
                     const BlasInteger *ldc, size_t length_a, size_t length_b) {
    EXPECT_EQUAL(openblas_pool(), 1);
    calls++;
    BlasGemm *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "dgemm_");
    real(op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, length_a, length_b);
}

static void read_settings(int settings[SETTINGS]) {
    for (int i = 0; i < GETTERS; i++) {
        settings[i] = ask(getters[i]);
    }
    const int *ignores_openmp = dlsym(RTLD_DEFAULT, "blas_is_num_threads_set_explicitly");
    settings[GETTERS] = ignores_openmp ? *ignores_openmp : 0;
    settings[GETTERS + 1] = openblas_pool();
}

/* A dense product, and then a stack on each thread of the team. */
static void multiply(Backend *backend, const double *a) {
    double *c = test_allocate((int64_t)TEAM * ORDER * ORDER, sizeof(double));
    backend_enter(backend);
    backend_gemm(backend, &(GemmTask){WEFT_FLOAT64, WEFT_OP_N, WEFT_OP_N, ORDER, ORDER, ORDER,
                                      weft_real(1), weft_real(0), a, a, c, ORDER, ORDER, ORDER});
#pragma omp parallel for num_threads(backend->threads)
    for (int64_t thread = 0; thread < backend->threads; thread++) {
        const ProductGroup group = {
            c + thread * ORDER * ORDER, &(float){0}, 0, 1, ORDER, ORDER, ORDER, true};
        const BlockProduct products[1 + PRODUCTS_AHEAD] = {{a, a}};
        backend_stack(backend, &(Stack){WEFT_FLOAT64, WEFT_OP_N, WEFT_OP_N, weft_real(1), products,
                                        &group, 1});
    }
    backend_leave(backend);
    free(c);
}

int main(void) {
    Backend backend;
    EXPECT_OK(backend_open(&backend));
    EXPECT_OK(blas_open());
    double *a = test_allocate((int64_t)ORDER * ORDER, sizeof(double));
    int before[SETTINGS];
    int after[SETTINGS];
    read_settings(before);
    started = 0;
    for (backend.threads = 1; backend.threads <= TEAM; backend.threads++) {
        expect_context("%s, %d threads", blas_name(), backend.threads);
        calls = 0;
        multiply(&backend, a);
        EXPECT_EQUAL(calls, backend.threads <= blas_most_callers() ? 2 * backend.threads : 1);
        EXPECT_EQUAL(started, backend.threads - 1);
        read_settings(after);
        for (int i = 0; i < SETTINGS; i++) {
            EXPECT_EQUAL(after[i], before[i]);
        }
    }
    free(a);
    return 0;
}
