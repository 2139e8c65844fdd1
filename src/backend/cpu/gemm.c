/* Local products on the processor.
 *
 * Weft's own threads each call a single-threaded BLAS on a tile of C. With BLAS's threads there
 * would be two pools, and the one that had just finished would spin on the other's cores. */
#include "backend/blas/blas.h"
#include "base/element.h"
#include "base/integers.h"

enum {
    /* About ten microseconds of work: less does not pay for waking a thread. */
    LEAST_FLOPS_PER_THREAD = 1 << 19,
    /* Tiles start at multiples of this, which keeps BLAS's register tiles full. */
    TILE_MULTIPLE = 8,
};

void backend_enter(Backend *backend) {
    backend->host_threads = blas_set_threads(1);
}

void backend_leave(const Backend *backend) {
    blas_restore_threads(&backend->host_threads);
}

static int useful_threads(const Backend *backend, const GemmTask *task) {
    if (backend->threads == 1) {
        return 1;
    }
    const int64_t products = saturating_product(saturating_product(task->m, task->n), task->k);
    const int64_t paid_for = products * elements[task->type].flops / LEAST_FLOPS_PER_THREAD;
    return (int)larger(smaller(smaller(backend->threads, blas_most_callers()), paid_for), 1);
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
        blas_gemm(task);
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
            const BlasThreads before = blas_set_threads(1);
            blas_gemm(&tile);
            blas_restore_threads(&before);
        }
    }
}
