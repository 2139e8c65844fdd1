#include "backend/blas/blas.h"

#include "backend/blas/vendors.h"
#include "base/element.h"
#include "base/integers.h"
#include "base/status.h"

#include <limits.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>

#ifndef BLAS_MOST_INT /* a test lowers it */
#define BLAS_MOST_INT INT_MAX
#endif

static BlasRoutines routines;
static BlasVendor vendor;
static char failure[STATUS_MESSAGE_BYTES];

static void choose(void) {
    if (routines_of_host(&routines) || routines_of_build(&routines) == WEFT_OK) {
        vendor_identify(&routines, &vendor);
    } else {
        snprintf(failure, sizeof failure, "%s", weft_error_message());
    }
}

weft_status blas_open(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return *failure ? FAIL(WEFT_ERROR_UNAVAILABLE, "%s", failure) : WEFT_OK;
}

const char *blas_name(void) {
    return vendor.name;
}

const char *blas_core(void) {
    return vendor.core;
}

const char *blas_file(void) {
    return vendor.file;
}

int blas_most_callers(void) {
    return vendor.most_callers;
}

/* OpenMP's count is the only setting of many a BLAS, and the only one that OpenMP builds of
 * OpenBLAS 0.3.27 to 0.3.33 heed. It comes last, since a vendor's function may change it too. */
static void set_openmp_count(int count) {
    if (omp_get_max_threads() != count) {
        omp_set_num_threads(count);
    }
}

BlasThreads blas_set_threads(int count) {
    BlasThreads before = {.openmp_count = omp_get_max_threads()};
    if (vendor.set_threads) {
        vendor.set_threads(count, &before);
    }
    set_openmp_count(count);
    return before;
}

void blas_restore_threads(const BlasThreads *before) {
    if (before->is_changed) {
        vendor.restore_threads(before);
    }
    set_openmp_count(before->openmp_count);
}

static void call_gemm(const GemmTask *task) {
    const char ops[2] = {(char)task->op_a, (char)task->op_b};
    const BlasInteger sizes[3] = {task->m, task->n, task->k};
    /* A stride past an int comes only with a single column, where any large one will do. */
    const BlasInteger strides[3] = {smaller(task->a_stride, BLAS_MOST_INT),
                                    smaller(task->b_stride, BLAS_MOST_INT),
                                    smaller(task->c_stride, BLAS_MOST_INT)};
    weft_scalar alpha; /* room for one element of any type */
    weft_scalar beta;
    element_store(task->type, &alpha, 0, task->alpha);
    element_store(task->type, &beta, 0, task->beta);
    routines.gemm[task->type](&ops[0], &ops[1], &sizes[0], &sizes[1], &sizes[2], &alpha, task->a,
                              &strides[0], task->b, &strides[1], &beta, task->c, &strides[2], 1, 1);
}

/* The one place where sizes are narrowed for BLAS. Long dimensions go in pieces, and a matrix whose
 * stride does not fit goes a column at a time. */
void blas_gemm(const GemmTask *task) {
    const int64_t most = BLAS_MOST_INT / 2;
    const bool wide_a = task->a_stride > BLAS_MOST_INT;
    const bool wide_b = task->b_stride > BLAS_MOST_INT;
    const bool plain_a = task->op_a == WEFT_OP_N;
    const bool plain_b = task->op_b == WEFT_OP_N;
    const int64_t m_step = wide_a && !plain_a ? 1 : most;
    const int64_t n_step = (wide_b && plain_b) || task->c_stride > BLAS_MOST_INT ? 1 : most;
    const int64_t k_step = (wide_a && plain_a) || (wide_b && !plain_b) ? 1 : most;
    for (int64_t j = 0; j < task->n; j += n_step) {
        const GemmTask columns = gemm_columns(task, j, smaller(n_step, task->n - j));
        for (int64_t i = 0; i < task->m; i += m_step) {
            const GemmTask tile = gemm_rows(&columns, i, smaller(m_step, task->m - i));
            /* Without terms there is still C to scale. */
            for (int64_t l = 0; l < larger(task->k, 1); l += k_step) {
                const GemmTask terms = gemm_terms(&tile, l, smaller(k_step, task->k - l));
                call_gemm(&terms);
            }
        }
    }
}
