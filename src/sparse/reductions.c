/* Numbers that sum up a whole matrix, or two. */
#include "backend/squares.h"
#include "base/status.h"
#include "base/traps.h"
#include "sparse/matrix/call.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the memory for the sums of rows that are reduced at once. */
enum { ROWS_AT_ONCE = 8 * WEFT_MAX_BLOCK };

static bool has_image(const weft_sparse *matrix, int row, int column) {
    return sparse_has_mirror(matrix) && row != column;
}

double weft_sparse_norm(const weft_sparse *matrix) {
    traps_suspend(1);
    double squares[SQUARE_RANGES] = {0};
    double mirrored[SQUARE_RANGES] = {0};
    for (BlockWalk walk = walk_start(view_of_positions(matrix)); walk_next(&walk);) {
        squares_add(has_image(matrix, walk.row, walk.column) ? mirrored : squares,
                    &matrix->grid->context->backend, matrix->type, walk.block->values,
                    walk_elements(&walk));
    }
    for (int range = 0; range < SQUARE_RANGES; range++) {
        squares[range] += 2 * mirrored[range];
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

double weft_sparse_largest(const weft_sparse *matrix) {
    const weft_context *context = matrix->grid->context;
    traps_suspend(1);
    double largest = 0;
    for (BlockWalk walk = walk_start(view_of_positions(matrix)); walk_next(&walk);) {
        largest =
            larger_magnitude(largest, backend_largest(&context->backend, matrix->type,
                                                      walk.block->values, walk_elements(&walk)));
    }
    comm_most_magnitude(&context->comm, &largest);
    traps_resume(1);
    return largest;
}

/* sums(i) += |A(i, j)| over this rank's j, with i counted from the view's first row. */
static void sum_rows(SparseView view, double *sums) {
    const int64_t *starts = view_blocking(&view, ROWS)->starts;
    for (BlockWalk walk = walk_start(view); walk_next(&walk);) {
        double *own = sums + (starts[walk_index(&walk, ROWS)] - starts[view.blocks[ROWS].begin]);
        const bool is_transposed = walk_op(&walk).transposes;
        const int64_t down = is_transposed ? walk_size(&walk, COLUMNS) : 1;
        const int64_t across = is_transposed ? 1 : walk_size(&walk, ROWS);
        for (int64_t j = 0; j < walk_size(&walk, COLUMNS); j++) {
            for (int64_t i = 0; i < walk_size(&walk, ROWS); i++) {
                own[i] += magnitude(view.matrix->type, walk.block->values, i * down + j * across);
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
    *bound = 0;
    for (Range part = {0, 0}; sums && status == WEFT_OK && part.end < rows->count;) {
        part = (Range){part.end, blocking_find(rows, rows->starts[part.end] + ROWS_AT_ONCE)};
        const int count = (int)(rows->starts[part.end] - rows->starts[part.begin]);
        sum_rows(view_part(view_of(matrix, WEFT_OP_N), ROWS, part),
                 memset(sums, 0, sizeof *sums * (size_t)count));
        comm_sum_reals(comm, sums, count);
        for (int i = 0; i < count; i++) {
            *bound = larger_magnitude(*bound, sums[i]);
        }
    }
    traps_resume(1);
    free(sums);
    return status;
}

static weft_status check_dot(const weft_sparse *a, const weft_sparse *b) {
    if (!b || b->grid->context != a->grid->context || b->type != a->type) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "a dot product needs two matrices of one type and context");
    }
    const SparseView view = view_of(a, WEFT_OP_N);
    TRY(sparse_check_sizes(view, ROWS, &b->blockings[ROWS], "the rows of A and B"));
    return sparse_check_sizes(view, COLUMNS, &b->blockings[COLUMNS], "the columns of A and B");
}

/* Collective. For matrices with the same owners and structure. Two mirror images give the same
 * product as their blocks, or if Hermitian its conjugate. */
static weft_scalar dot_in_place(const weft_sparse *a, const weft_sparse *b) {
    traps_suspend(1);
    sparse_sort(a);
    sparse_sort(b);
    weft_scalar own = {0, 0};
    EACH_OCCUPIED_ROW(a, row) {
        const BlockRow x = a->rows[row];
        const BlockRow y = b->rows[row];
        for (int i = 0, j = 0; i < x.count && j < y.count;) {
            const int column = x.blocks[i].column;
            const int other = y.blocks[j].column;
            if (column == other) {
                const weft_scalar dot =
                    backend_dot(&a->grid->context->backend, a->type, x.blocks[i].values,
                                y.blocks[j].values, sparse_block_elements(a, row, column));
                const weft_scalar twice = {2 * dot.real,
                                           a->structure == WEFT_HERMITIAN ? 0 : 2 * dot.imaginary};
                own = scalar_sum(own,
                                 has_image(a, a->blockings[ROWS].own[row], column) ? twice : dot);
            }
            i += column <= other;
            j += other <= column;
        }
    }
    double sum[2] = {own.real, own.imaginary};
    comm_sum_reals(&a->grid->context->comm, sum, 2);
    traps_resume(1);
    return (weft_scalar){sum[0], sum[1]};
}

/* Collective. Makes a copy with the owners of `model` and a structure, unless the matrix has them.
 */
static weft_status bring_to(const weft_sparse *model, weft_structure structure,
                            const weft_sparse *matrix, weft_sparse **copy) {
    if (matrix->structure == structure && sparse_signature(matrix) == sparse_signature(model)) {
        return WEFT_OK;
    }
    const weft_blocking rows = weft_sparse_row_blocking(model);
    const weft_blocking columns = weft_sparse_column_blocking(model);
    TRY(weft_sparse_create_as(model->grid, model->type, &rows, &columns, structure,
                              weft_sparse_triangle(model), copy));
    return weft_sparse_add(model->grid->context, WEFT_OP_N, weft_real(1), matrix, weft_real(0),
                           *copy);
}

weft_status weft_sparse_dot(const weft_sparse *a, const weft_sparse *b, weft_scalar *dot) {
    if (!a) {
        return FAIL(WEFT_ERROR_ARGUMENT, "A is NULL");
    }
    TRY(sparse_agree(&(SparseCall){a->grid->context, .sparse = {a, b}}, check_dot(a, b)));
    const bool expands = sparse_has_mirror(a) && b->structure != a->structure;
    const weft_structure structure = expands ? WEFT_GENERAL : a->structure;
    weft_sparse *copies[2] = {NULL, NULL};
    weft_status status = bring_to(a, structure, a, &copies[0]);
    a = copies[0] ? copies[0] : a;
    status = status == WEFT_OK ? bring_to(a, structure, b, &copies[1]) : status;
    if (status == WEFT_OK) {
        *dot = dot_in_place(a, copies[1] ? copies[1] : b);
    }
    weft_sparse_free(copies[0]);
    weft_sparse_free(copies[1]);
    return status;
}
