#include "sparse/multiply_vectors.h"

#include "base/status.h"
#include "base/traps.h"
#include "sparse/matrix/blockwise.h"

bool vectors_suit(weft_op op, const weft_sparse *a, int64_t width) {
    enum { MOST_ELEMENTS_PER_BLOCK = 32 };
    const int64_t blocks = (int64_t)a->blockings[ROWS].count + a->blockings[COLUMNS].count;
    return op == WEFT_OP_N && !sparse_has_mirror(a) &&
           width * (weft_sparse_rows(a) + weft_sparse_columns(a)) <=
               MOST_ELEMENTS_PER_BLOCK * blocks;
}

#define SPECIALISED static inline __attribute__((always_inline))

/* Rows of a block whose sums stay in registers. */
enum { STRIP = 4 };

/* y(top : top + count) = A x, for a strip of a block row. Returns the width of its blocks. */
SPECIALISED int64_t multiply_strip(weft_type type, int count, int top, int height, BlockRow row,
                                   const int64_t *starts, const void *x, void *y) {
    weft_scalar sums[STRIP] = {{0, 0}};
    int64_t columns = 0;
    for (const Block *block = row.blocks; block < row.blocks + row.count; block++) {
        const int64_t first = starts[block->column];
        const int64_t width = starts[block->column + 1] - first;
        for (int64_t j = 0; j < width; j++) {
            const weft_scalar factor = element_load(type, x, first + j);
#pragma GCC unroll 4
            for (int i = 0; i < count; i++) {
                const weft_scalar value = element_load(type, block->values, top + i + j * height);
                sums[i] = scalar_sum(sums[i], scalar_product(value, factor));
            }
        }
        columns += width;
    }
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        element_store(type, y, top + i, sums[i]);
    }
    return columns;
}

/* Returns how many elements the rows have. */
SPECIALISED int64_t multiply_rows(weft_type type, const weft_sparse *a, Range rows, const char *x,
                                  char *y) {
    enum { ROWS_AHEAD = 8 };
    const Blocking *blocking = &a->blockings[ROWS];
    const int64_t *starts = a->blockings[COLUMNS].starts;
    int64_t count = 0;
    for (int64_t own = rows.begin; own < rows.end; own++) {
        const BlockRow row = a->rows[own];
        const int height = row.count > 0 ? blocking->sizes[blocking->own[own]] : 0;
        char *sums = y + blocking->starts[blocking->own[own]] * elements[type].bytes;
        __builtin_prefetch(a->rows[smaller(own + ROWS_AHEAD, rows.end - 1)].blocks);
        int top = 0;
        for (; top + STRIP <= height; top += STRIP) {
            count += STRIP * multiply_strip(type, STRIP, top, height, row, starts, x, sums);
        }
        if (top + 2 <= height) {
            count += 2 * multiply_strip(type, 2, top, height, row, starts, x, sums);
            top += 2;
        }
        count += top < height ? multiply_strip(type, 1, top, height, row, starts, x, sums) : 0;
    }
    return count;
}

static void multiply_share(int share, int shares, const weft_sparse *a, const weft_matrix *x,
                           const weft_matrix *y, int64_t *flops) {
    const Range rows = share_of(sparse_row_count(a), share, shares);
    const Element *element = &elements[a->type];
    for (int64_t j = 0; j < y->local[COLUMNS]; j++) {
        const char *from = x->data + j * x->stride * element->bytes;
        char *to = y->data + j * y->stride * element->bytes;
        const int64_t count =
            a->type == WEFT_FLOAT32     ? multiply_rows(WEFT_FLOAT32, a, rows, from, to)
            : a->type == WEFT_FLOAT64   ? multiply_rows(WEFT_FLOAT64, a, rows, from, to)
            : a->type == WEFT_COMPLEX64 ? multiply_rows(WEFT_COMPLEX64, a, rows, from, to)
                                        : multiply_rows(WEFT_COMPLEX128, a, rows, from, to);
        __atomic_fetch_add(flops, count * element->flops, __ATOMIC_RELAXED);
    }
}

static weft_status create_on_each_rank(const weft_matrix *like, weft_matrix **matrix) {
    const weft_layout layout = {like->layout.rows,
                                like->layout.columns,
                                1,
                                1,
                                .source_row = WEFT_REPLICATED,
                                .source_column = WEFT_REPLICATED};
    return weft_matrix_create(&like->grid->context->column_of_ranks, like->type, &layout, matrix);
}

static void multiply_and_sum(const weft_sparse *a, const weft_matrix *x, const weft_matrix *y) {
    weft_context *context = a->grid->context;
    const int shares = threads_for_blocks(context, 0, arena_taken(&a->arena));
    weft_event event = meter_start(WEFT_EVENT_STACKS);
    traps_suspend(team_for(context, shares));
    EACH_SHARE(context, shares, multiply_share, a, x, y, &event.flops);
    meter_stop(&context->meter, &event);
    comm_sum_elements(&context->comm, a->type, y->data, y->stride * y->local[COLUMNS]);
    traps_resume(team_for(context, shares));
}

weft_status vectors_multiply(weft_scalar alpha, const weft_sparse *a, const weft_matrix *x,
                             weft_scalar beta, weft_matrix *y) {
    weft_context *context = a->grid->context;
    weft_matrix *whole_x = NULL;
    weft_matrix *whole_y = NULL;
    weft_status status = create_on_each_rank(x, &whole_x);
    status = status == WEFT_OK ? create_on_each_rank(y, &whole_y) : status;
    if (status == WEFT_OK) {
        status = weft_copy(context, WEFT_OP_N, weft_real(1), x, weft_real(0), whole_x);
    }
    if (status == WEFT_OK && !matrix_is_empty_here(whole_x) && !matrix_is_empty_here(whole_y)) {
        multiply_and_sum(a, whole_x, whole_y);
    }
    status = status == WEFT_OK ? weft_copy(context, WEFT_OP_N, alpha, whole_y, beta, y) : status;
    weft_matrix_free(whole_x);
    weft_matrix_free(whole_y);
    return status;
}
