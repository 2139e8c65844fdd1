/* Local products on the processor.
 *
 * Weft's own threads each call a single-threaded BLAS on a tile of C. With BLAS's threads there
 * would be two pools, and the one that had just finished would spin on the other's cores. */
#include "backend/blas/blas.h"
#include "base/element.h"
#include "base/integers.h"

#include <math.h>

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

int backend_blas_threads(const Backend *backend, weft_type type, double products) {
    if (backend->threads == 1) {
        return 1;
    }
    const int64_t most = smaller(backend->threads, blas_most_callers());
    const double paid_for = products * elements[type].flops / LEAST_FLOPS_PER_THREAD;
    return (int)fmax(fmin((double)most, paid_for), 1);
}

/* BLAS packs A anew for each strip of C's columns, and B for each tile of a strip. Strips may
 * differ by a tile, so a prime number of threads packs no more than its neighbours. */
static int count_strips(const GemmTask *task, int threads) {
    int best = 1;
    int64_t least = INT64_MAX;
    for (int strips = threads; strips >= 1; strips--) {
        const int64_t packed = task->m * strips + task->n * threads / strips;
        best = packed < least ? strips : best;
        least = smaller(packed, least);
    }
    return best;
}

static int64_t edge(int64_t extent, int64_t share, int64_t shares) {
    return smaller(round_up(divide_up(extent * share, shares), TILE_MULTIPLE), extent);
}

/* A strip is as much wider as it has more tiles. The tile may be empty. */
static GemmTask tile_of(const GemmTask *task, int thread, int threads, int strips) {
    const int64_t strip = (int64_t)thread * strips / threads;
    const int64_t first = divide_up(strip * threads, strips);
    const int64_t tiles = divide_up((strip + 1) * threads, strips) - first;
    const int64_t left = edge(task->n, first, threads);
    const int64_t top = edge(task->m, thread - first, tiles);
    const GemmTask columns = gemm_columns(task, left, edge(task->n, first + tiles, threads) - left);
    return gemm_rows(&columns, top, edge(task->m, thread - first + 1, tiles) - top);
}

void backend_gemm(const Backend *backend, const GemmTask *task) {
    const int threads = backend_blas_threads(backend, task->type, gemm_products(task));
    if (threads == 1) {
        blas_gemm(task);
        return;
    }
    const int strips = count_strips(task, threads);
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int thread = 0; thread < threads; thread++) {
        const GemmTask tile = tile_of(task, thread, threads, strips);
        const BlasThreads before = blas_set_threads(1);
        blas_gemm(&tile);
        blas_restore_threads(&before);
    }
}
