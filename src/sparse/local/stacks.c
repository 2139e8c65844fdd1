#include "sparse/local/stacks.h"

#include <omp.h>

/* Threads take so many turns each, so that none is left with much at the end. */
enum { TURNS_PER_THREAD = 32 };

/* Products of one shape that have followed each other in a row. */
typedef struct {
    uint16_t n, k, n_kind, k_kind;
    int count;
} Streak;

static void count_streak(OpenStack *stack, int row, Streak streak) {
    const Work *work = stack->work;
    const SparseProduct *product = work->product;
    const int m = work->rows[row].size;
    ShapeCounts *counts = work_counts(work, stack->scratch, row, streak.n_kind) + streak.k_kind;
    const int64_t flops =
        (int64_t)m * streak.n * streak.k * streak.count * elements[product->type].flops;
    const bool is_on_blas = backend_stack_uses_blas(&product->context->backend, m, streak.n);
    *(is_on_blas ? &counts->on_blas : &counts->on_kernel) += streak.count;
    counts->uniform += streak.count;
    counts->flops += flops;
    stack->flops += flops;
}

void stack_add(OpenStack *stack, int row, const Found *found, Block *const *blocks) {
    const Work *work = stack->work;
    const Block *a = work->a->blocks;
    const Block *b = work->b->blocks;
    const Column *columns = work->columns;
    const Found from = *found;
    const uint16_t m = work->rows[row].size;
    BlockProduct *restrict products = stack->scratch->products;
    ProductGroup *restrict group = stack->scratch->groups + stack->groups;
    int listed = stack->products;
    Streak streak = {0};
    for (const PairRun *run = from.runs; run < from.runs + from.count; run++) {
        Block *c = blocks[run->block];
        if (!c) {
            continue;
        }
        const Pair *pair = from.list.pairs + run->first;
        const Column column = columns[pair->column];
        int count = run[1].first - run->first;
        if (column.size != streak.n || pair->k != streak.k) {
            if (streak.count > 0) {
                count_streak(stack, row, streak);
            }
            streak = (Streak){column.size, pair->k, column.kind, pair->k_kind, 0};
        }
        streak.count += count;
        *group++ = (ProductGroup){c->values, &c->norm_bound, listed,  count,
                                  m,         column.size,    pair->k, block_claim(c)};
        do {
            products[listed++] = (BlockProduct){a[pair->a].values, b[pair->b].values};
            pair++;
        } while (--count > 0);
    }
    count_streak(stack, row, streak);
    stack->products = listed;
    stack->groups = (int)(group - stack->scratch->groups);
}

void stack_flush(OpenStack *stack) {
    if (stack->groups == 0) {
        return;
    }
    const SparseProduct *product = stack->work->product;
    BlockProduct *products = stack->scratch->products;
    for (int i = 0; i < PRODUCTS_AHEAD; i++) {
        products[stack->products + i] = products[stack->products - 1];
    }
    backend_stack(&product->context->backend,
                  &(Stack){product->type, product_kernel_op(product, INPUT_A),
                           product_kernel_op(product, INPUT_B), product->alpha, products,
                           stack->scratch->groups, stack->groups});
    stack->products = stack->groups = 0;
    if (stack->scratch->thread == 0) {
        work_progress(stack->work);
    }
}

/* A row of C that was cleared has kept its list, which is about to be written. */
static void request_list(const BlockRow *list) {
    enum { MOST_REQUESTED = 256 };
    for (int place = 0; place < list->capacity && place < MOST_REQUESTED;
         place += CACHE_LINE / sizeof(Block)) {
        __builtin_prefetch(list->blocks + place, 1);
    }
}

/* Groups point into the row's list of blocks, so they are multiplied before that can grow again. */
static void multiply_row(OpenStack *stack, int row, Range a) {
    Work *work = stack->work;
    const Scratch *scratch = stack->scratch;
    RowPart part = whole_part(row, (Range){a.begin, a.begin});
    request_list(&work->c->rows[work->rows[row].local]);
    for (int most = 0, parts = 0; (most = finder_next_part(work, &part, a.end)) > 0; parts++) {
        if (stack->products + most > work->batch ||
            (parts > 0 && !work->product->retains_sparsity)) {
            stack_flush(stack);
        }
        Found found = {scratch->list, scratch->runs, 0};
        finder_find(work, scratch, &part, &found);
        stack_add(stack, row, &found, scratch->blocks);
    }
}

int64_t stacks_multiply(Work *work, Range rows, Range k_blocks) {
    const int64_t at_once =
        divide_up(rows.end - rows.begin, (int64_t)TURNS_PER_THREAD * work->team);
    int64_t flops = 0;
#pragma omp parallel num_threads(work->team) reduction(+ : flops)
    {
        OpenStack stack = {work, &work->scratches[omp_get_thread_num()], 0, 0, 0};
#pragma omp for schedule(dynamic, at_once) nowait
        for (int64_t row = rows.begin; row < rows.end; row++) {
            multiply_row(&stack, (int)row, panel_row(work->a, row, k_blocks));
            /* Rows that wait in a stack are rows that no other thread can take. */
            if (work->team > 1 && (row - rows.begin + 1) % at_once == 0) {
                stack_flush(&stack);
            }
        }
        stack_flush(&stack);
        flops += stack.flops;
    }
    return flops;
}
