#include "sparse/matrix/blockwise.h"

#include "base/integers.h"
#include "base/status.h"
#include "base/traps.h"
#include "dense/operands.h"
#include "sparse/matrix/norms.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const Backend *backend_of(const weft_sparse *matrix) {
    return &matrix->grid->context->backend;
}

static void scale_block(const weft_sparse *matrix, int row, const Block *block, weft_scalar alpha) {
    if (scalar_is(alpha, 0)) {
        memset(block->values, 0, (size_t)sparse_block_bytes(matrix, row, block->column));
    } else if (!scalar_is(alpha, 1)) {
        const int count = (int)sparse_block_elements(matrix, row, block->column);
        backend_copy_block(backend_of(matrix), matrix->type,
                           &(BlockCopy){block->values, block->values, count, count, count, 1},
                           false, &(Update){.alpha = alpha});
    }
}

void sparse_scale(weft_sparse *matrix, weft_scalar alpha) {
#pragma omp parallel for num_threads(backend_of(matrix)->threads) schedule(guided)
    for (int row = 0; row < sparse_row_count(matrix); row++) {
        for (int place = 0; place < matrix->rows[row].count; place++) {
            matrix->rows[row].blocks[place].norm_bound = 0;
            scale_block(matrix, row, &matrix->rows[row].blocks[place], alpha);
        }
    }
}

weft_status weft_sparse_scale(weft_sparse *matrix, weft_scalar alpha) {
    TRY(operands_check_scalars(matrix->type, alpha, weft_real(0)));
    sparse_scale(matrix, alpha);
    return WEFT_OK;
}

void sparse_measure(const weft_sparse *matrix) {
#pragma omp parallel for num_threads(backend_of(matrix)->threads) schedule(guided)
    for (int row = 0; row < sparse_row_count(matrix); row++) {
        for (int place = 0; place < matrix->rows[row].count; place++) {
            Block *block = &matrix->rows[row].blocks[place];
            block->norm = block_filter_factor(matrix, row, block);
        }
    }
}

/* Returns the bytes that the row keeps. */
static int64_t filter_row(weft_sparse *matrix, int row, double eps, double surely_above) {
    BlockRow *list = &matrix->rows[row];
    int kept = 0;
    int64_t kept_bytes = 0;
    for (int place = 0; place < list->count; place++) {
        const Block *block = &list->blocks[place];
        const int64_t bytes = sparse_block_bytes(matrix, row, block->column);
        if (bytes == 0 || (block->norm_bound > surely_above && block->norm_bound <= FLT_MAX) ||
            !block_is_below(matrix, row, block, eps)) {
            if (kept < place) {
                list->blocks[kept] = *block;
            }
            kept++;
            kept_bytes += aligned_block_bytes(bytes);
        }
    }
    list->count = kept;
    return kept_bytes;
}

/* Gives back the holes that removed blocks left. Without memory for it, they just stay. */
static void compact(weft_sparse *matrix, int64_t bytes) {
    Arena fresh = {0};
    char *next = arena_take(&fresh, bytes);
    if (!next) {
        return;
    }
    for (int row = 0; row < sparse_row_count(matrix); row++) {
        for (int place = 0; place < matrix->rows[row].count; place++) {
            Block *block = &matrix->rows[row].blocks[place];
            const int64_t size = sparse_block_bytes(matrix, row, block->column);
            block->values = memcpy(next, block->values, (size_t)size);
            next += aligned_block_bytes(size);
        }
    }
    arena_release(&matrix->arena);
    matrix->arena = fresh;
}

void sparse_filter(weft_sparse *matrix, double eps, bool trusts_norms) {
    if (!(eps > 0)) {
        return;
    }
    /* The norms at hand are lower bounds, mostly from one element, and rounded to float. */
    const double surely_above = trusts_norms ? fmax(4 * eps * eps, FLT_MIN) : INFINITY;
    int64_t bytes = 0;
#pragma omp parallel for num_threads(backend_of(matrix)->threads) schedule(guided) reduction(+ : bytes)
    for (int row = 0; row < sparse_row_count(matrix); row++) {
        bytes += filter_row(matrix, row, eps, surely_above);
    }
    if (bytes < matrix->arena.taken / 2) {
        compact(matrix, bytes);
    }
}

void weft_sparse_filter(weft_sparse *matrix, double eps) {
    traps_suspend(backend_of(matrix)->threads);
    sparse_filter(matrix, eps, false);
    traps_resume(backend_of(matrix)->threads);
}

double weft_sparse_norm(const weft_sparse *matrix) {
    traps_suspend(1);
    double squares[SQUARE_RANGES] = {0};
    for (int row = 0; row < sparse_row_count(matrix); row++) {
        for (int place = 0; place < matrix->rows[row].count; place++) {
            squares_add_block(squares, matrix, row, &matrix->rows[row].blocks[place]);
        }
    }
    comm_sum_reals(&matrix->grid->context->comm, squares, SQUARE_RANGES);
    const double norm = squares_root(squares);
    traps_resume(1);
    return norm;
}

weft_scalar weft_sparse_trace(const weft_sparse *matrix) {
    double sum[2] = {0, 0};
    for (weft_block block = {0}; weft_sparse_next(matrix, &block);) {
        const int64_t end =
            smaller(block.first_row + block.rows, block.first_column + block.columns);
        for (int64_t i = larger(block.first_row, block.first_column); i < end; i++) {
            const weft_scalar value =
                element_load(matrix->type, block.values,
                             i - block.first_row + (i - block.first_column) * block.rows);
            sum[0] += value.real;
            sum[1] += value.imaginary;
        }
    }
    comm_sum_reals(&matrix->grid->context->comm, sum, 2);
    return (weft_scalar){sum[0], sum[1]};
}
