#include "sparse/local/masks.h"

/* Each level has an entry for every mask of the one below. */
static int64_t level_length(int64_t blocks, int level) {
    return level == 0 ? blocks : divide_up(level_length(blocks, level - 1), MASK_BITS);
}

void masks_lay_out(MaskTables *tables, const SparseProduct *product, Bump *bump, int input,
                   int64_t blocks) {
    if (product->computes_half && input == INPUT_A) {
        tables->diagonals = bump_take(bump, blocks, sizeof(int));
    } else if (product->computes_half) {
        tables->odd_columns = bump_take(bump, bits_words(blocks) + 1, sizeof(uint64_t));
    }
    for (int level = 0; input == INPUT_B && product->filter_eps > 0 && level < LEVELS; level++) {
        tables->norms[level] =
            bump_take(bump, level_length(blocks, level) + MASK_BITS, sizeof(float));
    }
}

/* Runs a loop's body for the blocks of A in some rows and blocks of k. Threads divide k. */
// NOLINTBEGIN(bugprone-macro-parentheses,readability-braces-around-statements): loop heads
#define EACH_BLOCK_OF_A(work, rows, k_blocks, row, place)                                          \
    for (int row = (int)(rows).begin; row < (rows).end; row++)                                     \
        for (Range left = panel_row((work)->a, row, k_blocks); left.begin < left.end;              \
             left.begin = left.end)                                                                \
            for (int place = (int)left.begin; place < left.end; place++)
// NOLINTEND(bugprone-macro-parentheses,readability-braces-around-statements)

/* ---- The filter ---- */

static void find_least_norm(const Work *work, KBlock *k_block) {
    float least = FLT_MAX;
    for (int b = k_block->begin; b < k_block->end; b++) {
        Block *block = &work->b->blocks[b];
        const float norm = k_block->is_measured ? exact_norm(work->product, block, k_block->size,
                                                             work->columns[block->column].size)
                                                : fabsf(block->norm);
        work->tables.norms[0][b] = norm;
        least = norm < least ? norm : least;
    }
    k_block->least_norm = least;
}

/* Where a bound leaves a doubt, the block of A is measured, and the row of B that it meets. */
static void measure_share(int share, int shares, Work *work) {
    const SparseProduct *product = work->product;
    const Range k_blocks = share_of(work->scope.count[SUMMED], share, shares);
    for (int64_t t = k_blocks.begin; t < k_blocks.end; t++) {
        find_least_norm(work, &work->k_blocks[t]);
    }
    bool may_drop = false;
    EACH_BLOCK_OF_A(work, work_all(work, ROWS), k_blocks, row, a) {
        Block *block = &work->a->blocks[a];
        KBlock *k_block = &work->k_blocks[block->column];
        const RowOfStep *own = &work->rows[row];
        if (filter_drops(filter_for(product, block->norm, own->threshold), k_block->least_norm)) {
            const float norm = exact_norm(product, block, own->size, k_block->size);
            if (!k_block->is_measured) {
                k_block->is_measured = true;
                find_least_norm(work, k_block);
            }
            may_drop |=
                filter_drops(filter_for(product, norm, own->threshold), k_block->least_norm);
        }
    }
    if (may_drop) {
        __atomic_store_n(&work->may_drop, true, __ATOMIC_RELAXED);
    }
}

/* A NaN passes the filter, so it counts as the largest. */
static void find_largest_norms(const Work *work) {
    for (int level = 1; level < LEVELS; level++) {
        const float *below = work->tables.norms[level - 1];
        const int64_t length = level_length(panel_blocks(work->b), level - 1);
        for (int64_t first = 0; first < length; first += MASK_BITS) {
            float largest = 0;
            for (int64_t i = first; i < smaller(first + MASK_BITS, length); i++) {
                largest = isnan(below[i]) ? INFINITY : below[i] > largest ? below[i] : largest;
            }
            work->tables.norms[level][first / MASK_BITS] = largest;
        }
    }
}

/* The first entry of a level from `next` on that passes; `end` if none is before that. */
static int next_passing(const Work *work, BlockFilter filter, int level, int next, int end) {
    for (; next < end; next += MASK_BITS) {
        if (end - next > LONG_ROW && level + 1 < LEVELS) {
            const int64_t above =
                next_passing(work, filter, level + 1, next / MASK_BITS, (int)bits_words(end));
            next = (int)smaller(larger(next, above * MASK_BITS), end);
        }
        const uint64_t mask =
            lowest_bits(end - next) & backend_filter_mask(&work->product->context->backend, filter,
                                                          work->tables.norms[level] + next);
        if (mask) {
            return next + __builtin_ctzll(mask);
        }
    }
    return end;
}

/* ---- Following a retained pattern ---- */

static int global_column(const Work *work, int b) {
    return work->columns[work->b->blocks[b].column].global;
}

/* The first of some places in a row of B whose column is not before a global one. */
static int first_from(const Work *work, int b, int end, int column) {
    while (b < end) {
        const int middle = b + (end - b) / 2;
        const bool is_before = global_column(work, middle) < column;
        b = is_before ? middle + 1 : b;
        end = is_before ? end : middle;
    }
    return end;
}

static int next_in_c(const Work *work, int row, int b, int end) {
    const BlockRow *list = &work->c->rows[work->rows[row].local];
    while (b < end) {
        const int place = blocks_find(list->blocks, list->count, global_column(work, b));
        if (place == list->count) {
            return end;
        }
        if (list->blocks[place].column == global_column(work, b)) {
            return b;
        }
        b = first_from(work, b, end, list->blocks[place].column);
    }
    return end;
}

int masks_skip(const Work *work, const MaskWalk *walk) {
    return walk->follows_c ? next_in_c(work, walk->row, walk->next, walk->end)
                           : next_passing(work, walk->filter, 0, walk->next, walk->end);
}

/* ---- Half of C ---- */

static void mark_odd_columns(int share, int shares, const Work *work) {
    const int blocks = panel_blocks(work->b);
    const Range words = share_of(bits_words(blocks) + 1, share, shares);
    for (int64_t word = words.begin; word < words.end; word++) {
        uint64_t odd = 0;
        for (int64_t b = word * 64; b < smaller(word * 64 + 64, blocks); b++) {
            odd |= (uint64_t)(global_column(work, (int)b) & 1) << b % 64;
        }
        work->tables.odd_columns[word] = odd;
    }
}

/* As the rows rise, the diagonal moves along each row of B. It belongs to a side that computes it.
 */
static void find_diagonals(int share, int shares, const Work *work) {
    const Range k_blocks = share_of(work->scope.count[SUMMED], share, shares);
    const int is_left = !work->tables.computed[RIGHT][0];
    for (int64_t t = k_blocks.begin; t < k_blocks.end; t++) {
        work->sweeps[t].place = work->k_blocks[t].begin;
    }
    EACH_BLOCK_OF_A(work, work_all(work, ROWS), k_blocks, row, a) {
        const int t = work->a->blocks[a].column;
        int b = work->sweeps[t].place;
        while (b < work->k_blocks[t].end &&
               global_column(work, b) < work->rows[row].global + is_left) {
            b++;
        }
        work->tables.diagonals[a] = work->sweeps[t].place = b;
    }
}

void masks_prepare(Work *work) {
    const SparseProduct *product = work->product;
    const int shares =
        threads_for_blocks(product->context, panel_blocks(work->a) + panel_blocks(work->b), 0);
    for (int is_odd = 0; is_odd <= 1; is_odd++) {
        work->tables.computed[LEFT][is_odd] = -(uint64_t)product_computes(product, 2, is_odd);
        work->tables.computed[RIGHT][is_odd] = -(uint64_t)product_computes(product, 2, 4 + is_odd);
    }
    if (product->computes_half) {
        EACH_SHARE(product->context, shares, mark_odd_columns, work);
        EACH_SHARE(product->context, shares, find_diagonals, work);
    }
    work->may_drop = false;
    const float largest_threshold = (float)product->filter_eps * (float)product->filter_eps;
    if (filter_drops(filter_for(product, work->a->least_norm, largest_threshold),
                     work->b->least_norm)) {
        EACH_SHARE(product->context, work->team, measure_share, work);
    }
    if (work->may_drop && work->scope.count[COLUMNS] > LONG_ROW) {
        find_largest_norms(work);
    }
}

/* ---- Counting ---- */

double masks_estimate_products(const Work *work) {
    const int *starts = work->a->starts;
    const int rows = work->scope.count[ROWS];
    const bool makes_all = !work->may_drop && !work->product->computes_half;
    double all = 1;
    double made = 1;
    for (int64_t row = 0; !makes_all && row < rows; row += rows / SAMPLES_PER_SIDE + 1) {
        const int apart = (starts[row + 1] - starts[row]) / SAMPLES_PER_SIDE + 1;
        for (int64_t a = starts[row] + apart / 2; a < starts[row + 1]; a += apart) {
            MaskWalk walk = masks_start(work, (int)row, (int)a);
            all += walk.end - walk.next;
            while (masks_next(work, &walk)) {
                made += __builtin_popcountll(walk.mask);
            }
        }
    }
    return (double)work->products * made / all;
}

/* Adds a block of B to what a row of each parity computes, so many times for an even and an odd
 * row + column. */
static inline void sweep_block(const Work *work, KSweep *sweep, int b, int kind,
                               const int times[2]) {
    const ColumnOfStep column = work->columns[work->b->blocks[b].column];
    for (int parity = 0; parity <= 1; parity++) {
        const int blocks = times[(column.global ^ parity) & 1] * (column.kind == kind);
        sweep->blocks[parity] += blocks;
        sweep->widths[parity] += (int64_t)blocks * column.size;
    }
}

static int count_followed(const Work *work, MaskWalk walk, int kind) {
    int products = 0;
    while (masks_next(work, &walk)) {
        products += walk.mask && work->columns[work->b->blocks[walk.first].column].kind == kind;
    }
    return products;
}

/* For one kind of column. Going down the rows, blocks of B pass from the right of the diagonal to
 * its left, so the time follows the blocks and not their products. */
static void count_kind(const Work *work, int thread, Range rows, Range k_blocks, int kind,
                       Counting counting) {
    const SparseProduct *product = work->product;
    const uint64_t(*computed)[2] = work->tables.computed;
    const int right[2] = {computed[RIGHT][0] != 0, computed[RIGHT][1] != 0};
    const int crossing[2] = {(computed[LEFT][0] != 0) - right[0],
                             (computed[LEFT][1] != 0) - right[1]};
    for (int64_t t = k_blocks.begin; t < k_blocks.end; t++) {
        const KBlock *k_block = &work->k_blocks[t];
        KSweep sweep = {.place = k_block->begin};
        for (int b = k_block->begin; b < k_block->end; b++) {
            sweep_block(work, &sweep, b, kind, right);
        }
        work->sweeps[t] = sweep;
    }
    EACH_BLOCK_OF_A(work, rows, k_blocks, row, a) {
        const KBlock *k_block = &work->k_blocks[work->a->blocks[a].column];
        KSweep *sweep = &work->sweeps[work->a->blocks[a].column];
        for (; product->computes_half &&
               sweep->place < smaller(work->tables.diagonals[a], k_block->end);
             sweep->place++) {
            sweep_block(work, sweep, sweep->place, kind, crossing);
        }
        const RowOfStep *own = &work->rows[row];
        const int products = sweep->blocks[own->global & 1];
        ShapeCounts *counts = work_counts(work, thread, row, kind) + k_block->kind;
        if (counting == AS_FILTERED) {
            const MaskWalk walk = masks_start(work, row, a);
            counts->filtered += walk.follows_c ? count_followed(work, walk, kind) : products;
        } else if (k_block->is_in_region) {
            *(counting == REGION_ON_BLAS ? &counts->on_blas : &counts->on_device) += products;
            counts->filtered -= work->may_drop ? products : 0;
            counts->flops += sweep->widths[own->global & 1] * own->size * k_block->size *
                             elements[product->type].flops;
        }
    }
}

static void count_share(int share, int shares, const Work *work, Range rows, Counting counting) {
    const Range k_blocks = share_of(work->scope.count[SUMMED], share, shares);
    for (int kind = 0; kind < work->c->blockings[COLUMNS].kinds.count; kind++) {
        count_kind(work, share, rows, k_blocks, kind, counting);
    }
}

void masks_count(const Work *work, Range rows, Counting counting) {
    const weft_context *context = work->product->context;
    const int blocks = work->a->starts[rows.end] - work->a->starts[rows.begin];
    EACH_SHARE(context, threads_for_blocks(context, blocks, 0), count_share, work, rows, counting);
}
