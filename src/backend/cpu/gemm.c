/* Local products through OpenBLAS.
 *
 * Weft's own threads each call a single-threaded BLAS on a tile of C. With BLAS's threads there
 * would be two pools, and the one that had just finished would spin on the other's cores. */
#include "backend/cpu/gemm.h"

#include "backend/backend.h"
#include "base/element.h"
#include "base/integers.h"

#include <cblas.h>
#include <limits.h>
#include <omp.h>

#ifndef BLAS_MOST_INT /* a test lowers it */
#define BLAS_MOST_INT INT_MAX
#endif

enum {
    /* About ten microseconds of work: less does not pay for waking a thread. */
    LEAST_FLOPS_PER_THREAD = 1 << 19,
    /* Tiles start at multiples of this, which keeps BLAS's register tiles full. */
    TILE_MULTIPLE = 8,
    /* OpenBLAS has buffers for a fixed number of callers, twice its MAX_THREADS of 64 or more. */
    MOST_BLAS_CALLERS = 64,
};

const char *backend_blas_name(void) {
    return openblas_get_config();
}

const char *backend_blas_core(void) {
    return openblas_get_corename();
}

bool blas_is_thread_safe(void) {
    return openblas_get_parallel() != OPENBLAS_SEQUENTIAL;
}

void backend_enter(Backend *backend) {
    backend->host_openmp_threads = omp_get_max_threads();
    backend->host_blas_threads = openblas_get_num_threads();
    if (backend->host_blas_threads != 1) {
        openblas_set_num_threads(1);
    }
}

void backend_leave(const Backend *backend) {
    if (backend->host_blas_threads != 1) {
        openblas_set_num_threads(backend->host_blas_threads);
        /* The OpenMP build of OpenBLAS has changed this too. */
        omp_set_num_threads(backend->host_openmp_threads);
    }
}

static CBLAS_TRANSPOSE blas_op(weft_op op) {
    return op == WEFT_OP_N ? CblasNoTrans : op == WEFT_OP_T ? CblasTrans : CblasConjTrans;
}

static void call_blas(const GemmTask *task) {
    const CBLAS_TRANSPOSE op_a = blas_op(task->op_a);
    const CBLAS_TRANSPOSE op_b = blas_op(task->op_b);
    const int m = (int)task->m;
    const int n = (int)task->n;
    const int k = (int)task->k;
    /* A stride past an int comes only with a single column, where any large one will do. */
    const int lda = (int)smaller(task->a_stride, BLAS_MOST_INT);
    const int ldb = (int)smaller(task->b_stride, BLAS_MOST_INT);
    const int ldc = (int)smaller(task->c_stride, BLAS_MOST_INT);
    const float alpha[2] = {(float)task->alpha.real, (float)task->alpha.imaginary};
    const float beta[2] = {(float)task->beta.real, (float)task->beta.imaginary};
    switch (task->type) {
    case WEFT_FLOAT32:
        cblas_sgemm(CblasColMajor, op_a, op_b, m, n, k, alpha[0], task->a, lda, task->b, ldb,
                    beta[0], task->c, ldc);
        break;
    case WEFT_FLOAT64:
        cblas_dgemm(CblasColMajor, op_a, op_b, m, n, k, task->alpha.real, task->a, lda, task->b,
                    ldb, task->beta.real, task->c, ldc);
        break;
    case WEFT_COMPLEX64:
        cblas_cgemm(CblasColMajor, op_a, op_b, m, n, k, alpha, task->a, lda, task->b, ldb, beta,
                    task->c, ldc);
        break;
    case WEFT_COMPLEX128:
        cblas_zgemm(CblasColMajor, op_a, op_b, m, n, k, &task->alpha, task->a, lda, task->b, ldb,
                    &task->beta, task->c, ldc);
        break;
    }
}

/* The one place where sizes are narrowed for BLAS. Long dimensions go in pieces, and a matrix whose
 * stride does not fit goes a column at a time. */
static void multiply_in_int_pieces(const GemmTask *task) {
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
            for (int64_t l = 0; l < task->k; l += k_step) {
                const GemmTask terms = gemm_terms(&tile, l, smaller(k_step, task->k - l));
                call_blas(&terms);
            }
        }
    }
}

static int useful_threads(const Backend *backend, const GemmTask *task) {
    if (backend->threads == 1 || !blas_is_thread_safe()) {
        return 1;
    }
    const int64_t products = saturating_product(saturating_product(task->m, task->n), task->k);
    const int64_t paid_for = products * elements[task->type].flops / LEAST_FLOPS_PER_THREAD;
    return (int)larger(smaller(smaller(backend->threads, MOST_BLAS_CALLERS), paid_for), 1);
}

/* BLAS packs a tile's share of A and B anew, so the tiles should have the shortest edges. */
static int tile_rows(const GemmTask *task, int threads) {
    int best = 1;
    for (int rows = 2; rows <= threads; rows++) {
        if (threads % rows == 0 &&
            task->m / rows + task->n * rows / threads < task->m / best + task->n * best / threads) {
            best = rows;
        }
    }
    return best;
}

void backend_gemm(const Backend *backend, const GemmTask *task) {
    const int threads = useful_threads(backend, task);
    if (threads == 1) {
        multiply_in_int_pieces(task);
        return;
    }
    const int rows = tile_rows(task, threads);
    const int64_t height = round_up(divide_up(task->m, rows), TILE_MULTIPLE);
    const int64_t width = round_up(divide_up(task->n, threads / rows), TILE_MULTIPLE);
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int index = 0; index < threads; index++) {
        const int64_t i = index % rows * height;
        const int64_t j = index / rows * width;
        if (i < task->m && j < task->n) {
            const GemmTask columns = gemm_columns(task, j, smaller(width, task->n - j));
            const GemmTask tile = gemm_rows(&columns, i, smaller(height, task->m - i));
            multiply_in_int_pieces(&tile);
        }
    }
}
