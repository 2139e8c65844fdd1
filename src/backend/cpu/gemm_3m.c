/* A complex product from three real ones: of the real parts, of the imaginary parts, and of the
 * sums of the two. Some vendors have a ?gemm3m, but OpenBLAS's runs on kernels slower than ?gemm.
 */
#include "backend/backend.h"
#include "base/element.h"
#include "base/integers.h"

#include <string.h>

#define REAL float
#define NAMED(name) name##_float32
#include "backend/cpu/typed_planes.h"
#define REAL double
#define NAMED(name) name##_float64
#include "backend/cpu/typed_planes.h"

/* A matrix as three real ones, which follow each other. */
typedef struct {
    char *data;
    int64_t rows, columns;
    int real_bytes;
} RealPlanes;

static char *column_of(const RealPlanes *split, int plane, int64_t column) {
    return split->data + (plane * split->columns + column) * split->rows * split->real_bytes;
}

static int copy_threads(const Backend *backend, const RealPlanes *split) {
    return backend_copy_threads(backend, column_of(split, PLANES, 0) - split->data);
}

/* op(X) has the given shape. The planes are stored the same way round as X. */
static RealPlanes split_input(const Backend *backend, const RealPlanes *after, weft_op op,
                              int64_t rows, int64_t columns, const char *source, int64_t stride) {
    const RealPlanes split = {column_of(after, PLANES, 0), op == WEFT_OP_N ? rows : columns,
                              op == WEFT_OP_N ? columns : rows, after->real_bytes};
    const int threads = copy_threads(backend, &split);
#pragma omp parallel for num_threads(threads) schedule(static) if (threads > 1)
    for (int64_t j = 0; j < split.columns; j++) {
        (split.real_bytes == sizeof(float) ? split_column_float32 : split_column_float64)(
            source + j * stride * 2 * split.real_bytes, split.rows, op == WEFT_OP_C,
            column_of(&split, 0, j), rows * columns);
    }
    return split;
}

static void add_terms(const Backend *backend, const GemmTask *task, const RealPlanes *sums,
                      bool is_first) {
    const RealPlanes a =
        split_input(backend, sums, task->op_a, task->m, task->k, task->a, task->a_stride);
    const RealPlanes b =
        split_input(backend, &a, task->op_b, task->k, task->n, task->b, task->b_stride);
    for (int plane = 0; plane < PLANES; plane++) {
        backend_gemm(backend,
                     &(GemmTask){task->type == WEFT_COMPLEX64 ? WEFT_FLOAT32 : WEFT_FLOAT64,
                                 task->op_a == WEFT_OP_N ? WEFT_OP_N : WEFT_OP_T,
                                 task->op_b == WEFT_OP_N ? WEFT_OP_N : WEFT_OP_T, task->m, task->n,
                                 task->k, weft_real(1), weft_real(!is_first),
                                 column_of(&a, plane, 0), column_of(&b, plane, 0),
                                 column_of(sums, plane, 0), a.rows, b.rows, sums->rows});
    }
}

/* The size of equal pieces that are no longer than `most`. */
static int64_t piece_of(int64_t extent, int64_t most) {
    return smaller(round_up(divide_up(extent, divide_up(extent, most)), 8), most);
}

static void multiply_tile(const Backend *backend, const GemmTask *task, const Planes *planes) {
    const RealPlanes sums = {planes->memory, task->m, task->n, elements[task->type].bytes / 2};
    const int64_t depth = piece_of(task->k, planes->k);
    for (int64_t l = 0; l < task->k; l += depth) {
        const GemmTask terms = gemm_terms(task, l, smaller(depth, task->k - l));
        add_terms(backend, &terms, &sums, l == 0);
    }
    const int threads = copy_threads(backend, &sums);
#pragma omp parallel for num_threads(threads) schedule(static) if (threads > 1)
    for (int64_t j = 0; j < task->n; j++) {
        (sums.real_bytes == sizeof(float) ? join_column_float32 : join_column_float64)(
            task, column_of(&sums, 0, j), task->m * task->n, gemm_columns(task, j, 1).c);
    }
}

void backend_gemm_3m(const Backend *backend, const GemmTask *task, const Planes *planes) {
    const int64_t height = piece_of(task->m, planes->m);
    const int64_t width = piece_of(task->n, planes->n);
    for (int64_t j = 0; j < task->n; j += width) {
        const GemmTask columns = gemm_columns(task, j, smaller(width, task->n - j));
        for (int64_t i = 0; i < task->m; i += height) {
            const GemmTask tile = gemm_rows(&columns, i, smaller(height, task->m - i));
            multiply_tile(backend, &tile, planes);
        }
    }
}
