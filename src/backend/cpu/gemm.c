/* Local products on the processor.
 *
 * Weft's own threads each call a single-threaded BLAS on a tile of C. With BLAS's threads there
 * would be two pools, and the one that had just finished would spin on the other's cores. */
#include "backend/blas/blas.h"
#include "backend/cpu/kernels.h"
#include "base/integers.h"

#include <math.h>

enum {
    /* About ten microseconds of work: less does not pay for waking a thread. */
    LEAST_FLOPS_PER_THREAD = 1 << 19,
    /* Tiles start at multiples of this, which keeps BLAS's register tiles full. */
    TILE_MULTIPLE = 8,
    /* With so few terms and so large a C, BLAS's pass to scale C is a good part of its time. */
    SHALLOW_DEPTH = 32,
    UNCACHED_AREA = 256 * 256,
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

/* Beside each case is the time of Weft's kernel over that of OpenBLAS, on Zen 5. With its own
 * AVX-512 kernels, OpenBLAS is up to twice as fast for real products of about a microsecond. */
static bool is_thin(const Kernels *kernels, const GemmTask *task) {
    const int64_t m = task->m;
    const int64_t n = task->n;
    if (!kernels->typed[task->type]->thin_gemm || task->k == 0) {
        return false;
    }
    const bool is_small = m * n <= (int64_t)THIN_SIDE * THIN_SIDE;
    const bool saves_a_pass = !is_small && !scalar_is(task->beta, 1);
    if (task->k <= THIN_WIDTH) { /* 0.4 to 0.9; with a large C and a beta of 1, to 1.2 */
        return is_small || saves_a_pass;
    }
    if (n <= THIN_WIDTH) { /* 0.2 to 0.9, but 1.5 for a few rows that must be transposed */
        return m > THIN_WIDTH || task->op_a == WEFT_OP_N;
    }
    if (m <= THIN_WIDTH) { /* 0.3 to 0.7, but 1.6 for short rows */
        return n > THIN_SIDE;
    }
    if (larger(m, n) <= THIN_SIDE) { /* 0.5 to 1, as on the diagonal of a syrk */
        return kernels->vector_bytes == 64 && smaller(m, n) >= 16;
    }
    return saves_a_pass && task->k <= SHALLOW_DEPTH && m * n >= UNCACHED_AREA; /* 0.5 to 1 */
}

static void multiply_tile(const Backend *backend, const GemmTask *tile, bool avoids_blas) {
    if (!avoids_blas) {
        blas_gemm(tile);
    } else if (tile->m > 0 && tile->n > 0) {
        void *scratch = scratch_borrow();
        backend->kernels->typed[tile->type]->thin_gemm(tile, scratch);
        scratch_return(scratch);
    }
}

void backend_gemm(const Backend *backend, const GemmTask *task) {
    const int threads = backend_blas_threads(backend, task->type, gemm_products(task));
    const bool avoids_blas = is_thin(backend->kernels, task);
    if (threads == 1) {
        multiply_tile(backend, task, avoids_blas);
        return;
    }
    const int strips = count_strips(task, threads);
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int thread = 0; thread < threads; thread++) {
        const GemmTask tile = tile_of(task, thread, threads, strips);
        const BlasThreads before = blas_set_threads(1);
        multiply_tile(backend, &tile, avoids_blas);
        blas_restore_threads(&before);
    }
}
