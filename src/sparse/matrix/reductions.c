/* Numbers that sum up a whole matrix. */
#include "base/status.h"
#include "base/traps.h"
#include "sparse/matrix/norms.h"
#include "sparse/matrix/walk.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The most rows that are summed across the grid at once. */
enum { ROWS_AT_ONCE = 8 * WEFT_MAX_BLOCK };

double weft_sparse_norm(const weft_sparse *matrix) {
    traps_suspend(1);
    double squares[SQUARE_RANGES] = {0};
    sparse_put_in_order(matrix);
    for (Walk walk = walk_all(matrix); walk_next_row(&walk);) {
        for (; walk.block < walk.end; walk.block++) {
            squares_add_block(squares, matrix, walk.row, walk.block);
        }
    }
    comm_sum_reals(&matrix->grid->context->comm, squares, SQUARE_RANGES);
    const double norm = squares_root(squares);
    traps_resume(1);
    return norm;
}

static inline double magnitude(weft_type type, const void *values, int64_t index) {
    const weft_scalar value = element_load(type, values, index);
    return !elements[type].is_complex                 ? fabs(value.real)
           : isunordered(value.real, value.imaginary) ? NAN
                                                      : hypot(value.real, value.imaginary);
}

/* A maximum that does not lose NaN, as MPI's may. */
typedef struct {
    double value, has_nan;
} Largest;

static inline void largest_include(Largest *largest, double value) {
    largest->value = value > largest->value ? value : largest->value;
    largest->has_nan = isnan(value) ? 1 : largest->has_nan;
}

static double largest_of(Largest largest) {
    return largest.has_nan ? NAN : largest.value;
}

double weft_sparse_largest(const weft_sparse *matrix) {
    traps_suspend(1);
    Largest own = {0, 0};
    for (weft_block block = {0}; weft_sparse_next(matrix, &block);) {
        for (int64_t i = 0; i < (int64_t)block.rows * block.columns; i++) {
            largest_include(&own, magnitude(matrix->type, block.values, i));
        }
    }
    double all[2] = {own.value, own.has_nan};
    comm_most_reals(&matrix->grid->context->comm, all, 2);
    traps_resume(1);
    return largest_of((Largest){all[0], all[1]});
}

static void sum_own_rows(const weft_sparse *matrix, Range rows, double *sums) {
    const Blocking *blockings = matrix->blockings;
    const int64_t *starts = blockings[ROWS].starts;
    memset(sums, 0, sizeof *sums * (size_t)(starts[rows.end] - starts[rows.begin]));
    for (Walk walk = walk_start(matrix, (Range[]){rows, {0, blockings[COLUMNS].count}});
         walk_next_row(&walk);) {
        const int64_t height = blockings[ROWS].sizes[walk.global_row];
        double *own = sums + (starts[walk.global_row] - starts[rows.begin]);
        for (; walk.block < walk.end; walk.block++) {
            for (int64_t j = 0; j < blockings[COLUMNS].sizes[walk.block->column]; j++) {
                for (int64_t i = 0; i < height; i++) {
                    own[i] += magnitude(matrix->type, walk.block->values, i + j * height);
                }
            }
        }
    }
}

weft_status weft_sparse_gershgorin(const weft_sparse *matrix, double *bound) {
    const Communicator *comm = &matrix->grid->context->comm;
    const Blocking *rows = &matrix->blockings[ROWS];
    double *sums = malloc(sizeof *sums * (size_t)smaller(blocking_extent(rows) + 1, ROWS_AT_ONCE));
    const weft_status status = comm_agree_on(comm, sums ? WEFT_OK : sparse_out_of_memory(matrix),
                                             sparse_signature(matrix));
    traps_suspend(1);
    sparse_put_in_order(matrix);
    Largest largest = {0, 0};
    for (Range part = {0, 0}; sums && status == WEFT_OK && part.end < rows->count;) {
        part = (Range){part.end, blocking_find(rows, rows->starts[part.end] + ROWS_AT_ONCE)};
        const int count = (int)(rows->starts[part.end] - rows->starts[part.begin]);
        sum_own_rows(matrix, part, sums);
        comm_sum_reals(comm, sums, count);
        for (int i = 0; i < count; i++) {
            largest_include(&largest, sums[i]);
        }
    }
    *bound = largest_of(largest);
    traps_resume(1);
    free(sums);
    return status;
}
