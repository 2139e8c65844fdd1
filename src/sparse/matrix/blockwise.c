#include "sparse/matrix/blockwise.h"

#include "base/status.h"
#include "base/traps.h"
#include "dense/operands.h"
#include "sparse/matrix/norms.h"
#include "sparse/matrix/structure.h"

#include <complex.h>
#include <math.h>
#include <string.h>

static const Backend *backend_of(const weft_sparse *matrix) {
    return &matrix->grid->context->backend;
}

typedef int64_t RowTask(weft_sparse *matrix, int local_row, const void *user);

static void visit_rows(int share, int shares, weft_sparse *matrix, RowTask *task, const void *user,
                       int64_t *total) {
    const Range rows = share_of(sparse_row_count(matrix), share, shares);
    int64_t sum = 0;
    for (int row = (int)rows.begin - 1;
         (row = sparse_next_row(matrix, row + 1, (int)rows.end)) < rows.end;) {
        sum += matrix->rows[row].count > 0 ? task(matrix, row, user) : 0;
    }
    __atomic_fetch_add(total, sum, __ATOMIC_RELAXED);
}

/* Runs a task on each row that has blocks, and adds up what it returns. */
static int64_t each_row(weft_sparse *matrix, RowTask *task, const void *user) {
    const weft_context *context = matrix->grid->context;
    const int64_t blocks = context->backend.threads > 1 ? weft_sparse_local_blocks(matrix) : 0;
    int64_t sum = 0;
    sparse_sort(matrix);
    EACH_SHARE(context, threads_for_blocks(context, blocks, arena_taken(&matrix->arena)),
               visit_rows, matrix, task, user, &sum);
    return sum;
}

/* The same for arithmetic on the caller's values, which may overflow. */
static void compute_in_each_row(weft_sparse *matrix, RowTask *task, const void *user) {
    traps_suspend(backend_of(matrix)->threads);
    each_row(matrix, task, user);
    traps_resume(backend_of(matrix)->threads);
}

static int64_t count_bytes(weft_sparse *matrix, int row, const void *user) {
    (void)user;
    const BlockRow *list = &matrix->rows[row];
    int64_t width = 0;
    for (int place = 0; place < list->count; place++) {
        width += matrix->blockings[COLUMNS].sizes[list->blocks[place].column];
    }
    return width * sparse_height(matrix, row) * elements[matrix->type].bytes;
}

int64_t sparse_value_bytes(const weft_sparse *matrix) {
    return each_row((weft_sparse *)matrix, count_bytes, NULL);
}

/* ---- Scaling ---- */

typedef struct {
    weft_scalar factor;
    bool unsets;    /* a factor of 0 leaves the values as they are */
    bool has_unset; /* the marks mean something already */
} Scaling;

static int64_t scale_row(weft_sparse *matrix, int row, const void *user) {
    const Scaling *scaling = user;
    const bool is_zero = scalar_is(scaling->factor, 0);
    const BlockRow *list = &matrix->rows[row];
    for (Block *block = list->blocks; block < list->blocks + list->count; block++) {
        if ((is_zero && scaling->unsets) || (scaling->has_unset && block->mark == BLOCK_UNSET)) {
            block->mark = BLOCK_UNSET;
            continue;
        }
        block->norm_bound = 0;
        if (is_zero) {
            memset(block->values, 0, (size_t)sparse_block_bytes(matrix, row, block->column));
        } else if (!scalar_is(scaling->factor, 1)) {
            const int count = (int)sparse_block_elements(matrix, row, block->column);
            backend_copy_block(backend_of(matrix), matrix->type,
                               &(BlockCopy){block->values, block->values, count, count, count, 1},
                               false, &(Update){.alpha = scaling->factor});
        }
    }
    return 0;
}

weft_status weft_sparse_scale(weft_sparse *matrix, weft_scalar alpha) {
    TRY(operands_check_scalars(matrix->type, alpha, weft_real(0)));
    TRY(sparse_check_factor(matrix, "the factor", alpha));
    each_row(matrix, scale_row, &(Scaling){.factor = alpha});
    return WEFT_OK;
}

static void divide_values(weft_type type, void *values, int64_t count, weft_scalar divisor) {
    const int64_t reals = count * (elements[type].is_complex ? 2 : 1);
    if (divisor.imaginary != 0) {
        for (int64_t i = 0; i < count; i++) {
            const weft_scalar x = element_load(type, values, i);
            const double complex quotient = __builtin_complex(x.real, x.imaginary) /
                                            __builtin_complex(divisor.real, divisor.imaginary);
            element_store(type, values, i, (weft_scalar){creal(quotient), cimag(quotient)});
        }
    } else if (type == WEFT_FLOAT32 || type == WEFT_COMPLEX64) {
        for (float *x = values, *end = x + reals; x < end; x++) {
            *x = (float)(*x / divisor.real);
        }
    } else {
        for (double *x = values, *end = x + reals; x < end; x++) {
            *x /= divisor.real;
        }
    }
}

static int64_t divide_row(weft_sparse *matrix, int row, const void *divisor) {
    const BlockRow list = matrix->rows[row];
    for (const Block *block = list.blocks; block < list.blocks + list.count; block++) {
        divide_values(matrix->type, block->values,
                      sparse_block_elements(matrix, row, block->column),
                      *(const weft_scalar *)divisor);
    }
    return 0;
}

weft_status weft_sparse_divide(weft_sparse *matrix, weft_scalar divisor) {
    if (!elements[matrix->type].is_complex && divisor.imaginary != 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the divisor is complex, but the matrix is %s",
                    elements[matrix->type].name);
    }
    TRY(sparse_check_factor(matrix, "the divisor", divisor));
    compute_in_each_row(matrix, divide_row, &divisor);
    return WEFT_OK;
}

typedef struct {
    int dimension;
    const void *factors;
} LineScaling;

static int64_t scale_lines_in_row(weft_sparse *matrix, int row, const void *user) {
    const LineScaling scaling = *(const LineScaling *)user;
    const Blocking *blockings = matrix->blockings;
    const weft_type type = matrix->type;
    const int64_t bytes = elements[type].bytes;
    const int64_t height = sparse_height(matrix, row);
    const int64_t top = blockings[ROWS].starts[blockings[ROWS].own[row]];
    const BlockRow list = matrix->rows[row];
    for (const Block *block = list.blocks; block < list.blocks + list.count; block++) {
        const int64_t left = blockings[COLUMNS].starts[block->column];
        for (int64_t j = 0; j < blockings[COLUMNS].sizes[block->column]; j++) {
            const int64_t index = scaling.dimension == ROWS ? top : left + j;
            backend_scale_each(backend_of(matrix), type, block->values + j * height * bytes, height,
                               (const char *)scaling.factors + index * bytes,
                               scaling.dimension == COLUMNS);
        }
    }
    return 0;
}

static weft_status scale_lines(weft_sparse *matrix, int dimension, const void *factors) {
    TRY(structure_check_scaling(matrix->structure, dimension,
                                factors || blocking_extent(&matrix->blockings[dimension]) == 0));
    compute_in_each_row(matrix, scale_lines_in_row, &(LineScaling){dimension, factors});
    return WEFT_OK;
}

weft_status weft_sparse_scale_rows(weft_sparse *matrix, const void *factors) {
    return scale_lines(matrix, ROWS, factors);
}

weft_status weft_sparse_scale_columns(weft_sparse *matrix, const void *factors) {
    return scale_lines(matrix, COLUMNS, factors);
}

void sparse_start_sum(weft_sparse *c, weft_scalar beta, bool has_unset) {
    each_row(c, scale_row, &(Scaling){beta, true, has_unset});
}

/* ---- Filtering ---- */

typedef struct {
    double eps;
    double surely_above; /* for a block's norm_bound */
    bool ends_sum;
} Filtering;

/* One element nearly always shows that a block stays. Kernels note its square as they end a sum,
 * which saves reading the block: else a very sparse multiply takes 1.35 times as long. */
static bool is_kept(const weft_sparse *matrix, int row, const Block *block, Filtering filtering) {
    if (block->norm_bound > filtering.surely_above && block->norm_bound <= FLT_MAX) {
        return true;
    }
    const int64_t count = sparse_block_elements(matrix, row, block->column);
    return count == 0 ||
           fabs(element_load(matrix->type, block->values, 0).real) > 2 * filtering.eps ||
           !norm_is_below(matrix, block->values, count, filtering.eps);
}

/* Returns how many blocks it has removed. */
static int64_t filter_row(weft_sparse *matrix, int row, const void *user) {
    const Filtering filtering = *(const Filtering *)user;
    BlockRow *list = &matrix->rows[row];
    const int count = list->count;
    int kept = 0;
    for (const Block *block = list->blocks; block < list->blocks + count; block++) {
        if (filtering.ends_sum && block->mark == BLOCK_UNSET) {
            memset(block->values, 0, (size_t)sparse_block_bytes(matrix, row, block->column));
        }
        if (!(filtering.eps > 0) || is_kept(matrix, row, block, filtering)) {
            if (&list->blocks[kept] < block) {
                list->blocks[kept] = *block;
            }
            kept++;
        }
    }
    list->count = kept;
    return count - kept;
}

static bool is_in_arena(const weft_sparse *matrix, const Block *block) {
    return !matrix->has_borrowed || arena_holds(&matrix->arena, block->values);
}

/* With `next`, moves the row's blocks that are not borrowed there. Returns their bytes. */
static int64_t gather_row(weft_sparse *matrix, int row, char *next) {
    const BlockRow *list = &matrix->rows[row];
    int64_t bytes = 0;
    for (Block *block = list->blocks; block != list->blocks + list->count; block++) {
        if (is_in_arena(matrix, block)) {
            const int64_t size = sparse_block_bytes(matrix, row, block->column);
            block->values =
                next ? memcpy(next + bytes, block->values, (size_t)size) : block->values;
            bytes += aligned_block_bytes(size);
        }
    }
    return bytes;
}

/* Gives back the holes that removed blocks left, once they are more than half of the arena. Without
 * memory for it, they just stay. */
static void compact(weft_sparse *matrix) {
    int64_t bytes = 0;
    EACH_OCCUPIED_ROW(matrix, row) {
        bytes += gather_row(matrix, row, NULL);
    }
    Arena fresh = {0};
    char *next = bytes < arena_taken(&matrix->arena) / 2 && arena_allow_threads(&fresh, 1)
                     ? arena_take(&fresh, 0, bytes)
                     : NULL;
    if (next) {
        EACH_OCCUPIED_ROW(matrix, row) {
            next += gather_row(matrix, row, next);
        }
        const Arena old = matrix->arena;
        matrix->arena = fresh;
        fresh = old;
    }
    arena_release(&fresh);
}

static void filter(weft_sparse *matrix, Filtering filtering) {
    if (each_row(matrix, filter_row, &filtering) > 0) {
        compact(matrix);
    }
}

static Filtering ending_sum(double eps) {
    return (Filtering){eps, fmax(4 * eps * eps, FLT_MIN), true};
}

/* A block on the diagonal may still be completed from its triangle. */
void sparse_filter_new(weft_sparse *c, int thread, const ArenaCursor *before, int row, Range places,
                       double eps) {
    ArenaCursor *cursor = &c->arena.cursors[thread];
    if (cursor->end != before->end) {
        return;
    }
    const Filtering filtering = ending_sum(eps);
    BlockRow *list = &c->rows[row];
    const uintptr_t taken = (uintptr_t)(cursor->next - before->next);
    Block *kept = list->blocks + places.begin;
    cursor->next = before->next;
    for (int64_t place = places.begin; place < places.end; place++) {
        Block block = list->blocks[place];
        if ((uintptr_t)block.values - (uintptr_t)before->next < taken) {
            if (block.column != c->blockings[ROWS].own[row]) {
                if (!is_kept(c, row, &block, filtering)) {
                    continue;
                }
                block.norm_bound = FLT_MAX;
            }
            const int64_t bytes = sparse_block_bytes(c, row, block.column);
            if (block.values != cursor->next) {
                block.values = memmove(cursor->next, block.values, (size_t)bytes);
            }
            cursor->next += aligned_block_bytes(bytes);
        }
        *kept++ = block;
    }
    memmove(kept, list->blocks + places.end, sizeof(Block) * (size_t)(list->count - places.end));
    list->count -= (int)(list->blocks + places.end - kept);
}

void sparse_end_sum(weft_sparse *c, double eps) {
    filter(c, ending_sum(eps));
}

void weft_sparse_filter(weft_sparse *matrix, double eps) {
    traps_suspend(backend_of(matrix)->threads);
    filter(matrix, (Filtering){eps, INFINITY, false});
    traps_resume(backend_of(matrix)->threads);
}
