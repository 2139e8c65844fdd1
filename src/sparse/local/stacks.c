#include "sparse/local/stacks.h"

#include <omp.h>

enum {
    ANY_KIND = -1,
    BLOCKS_AHEAD = 6,
    PREFETCHED_BLOCKS_OF_C = 32,
    /* With this many products of each k for a block of C, visiting the block once per k costs next
     * to nothing, and makes every stack uniform. */
    LEAST_PRODUCTS_PER_KIND = 8,
};

/* Puts the products of each column next to each other. `counts` become the groups' ends. */
static void sort_by_column(Scratch *scratch, int columns) {
    int start = 0;
    for (int i = 0; i < columns; i++) {
        const int count = scratch->counts[scratch->columns[i]];
        scratch->counts[scratch->columns[i]] = start;
        start += count;
    }
    for (const Found *found = scratch->found; found < scratch->found + scratch->found_count;
         found++) {
        scratch->products[scratch->counts[found->column]++] = found->product;
    }
}

/* Orders the columns that have a block of C by their kind, and returns how many they are. */
static int order_by_kind(const Work *work, Scratch *scratch, int columns) {
    const int kinds = work->product->blockings[COLUMNS]->kinds.count;
    if (kinds == 1) {
        int present = 0;
        for (int i = 0; i < columns; i++) {
            scratch->order[present] = i;
            present += scratch->lookups[i].block != NULL;
        }
        return present;
    }
    int starts[MOST_KINDS + 1] = {0};
    for (int i = 0; i < columns; i++) {
        starts[work->columns[scratch->columns[i]].kind + 1] += scratch->lookups[i].block != NULL;
    }
    for (int kind = 0; kind < kinds; kind++) {
        starts[kind + 1] += starts[kind];
    }
    for (int i = 0; i < columns; i++) {
        if (scratch->lookups[i].block) {
            scratch->order[starts[work->columns[scratch->columns[i]].kind]++] = i;
        }
    }
    return starts[kinds];
}

/* Counts so many products of the same shape as `product`, and returns that shape's counts. */
static ShapeCounts *count_products(Scratch *scratch, const Stack *stack, Venue venue,
                                   ShapeCounts *by_kind, const BlockProduct *product,
                                   int64_t count) {
    ShapeCounts *counts = &by_kind[product->kind];
    const int64_t flops = count * stack->m * stack->n * product->k * elements[stack->type].flops;
    *(venue == ON_BLAS ? &counts->on_blas : &counts->on_kernel) += count;
    counts->flops += flops;
    scratch->flops += flops;
    return counts;
}

void stacks_run(const Work *work, Scratch *scratch, int row, const Column *column,
                int group_count) {
    const Product *product = work->product;
    const Stack stack = {product->c->type, work_row_size(work, row), column->size,
                         product->alpha,   scratch->groups,          group_count};
    const Venue venue = backend_stack(&product->context->backend, &stack);

    ShapeCounts *counts = work_counts(work, scratch, row, column->kind);
    const BlockProduct *first = stack.groups->products;
    int64_t products = 0;
    int differences = 0;
    for (const ProductGroup *group = stack.groups; group < stack.groups + group_count; group++) {
        products += group->count;
        for (int i = 0; i < group->count; i++) {
            differences |= group->products[i].k ^ first->k;
        }
    }
    if (differences == 0) {
        count_products(scratch, &stack, venue, counts, first, products)->uniform += products;
    }
    for (const ProductGroup *group = stack.groups;
         differences != 0 && group < stack.groups + group_count; group++) {
        for (int i = 0; i < group->count; i++) {
            count_products(scratch, &stack, venue, counts, &group->products[i], 1);
        }
    }
}

/* Multiplies what a row has found so far: a stack for each width of block. */
static void flush(Work *work, Scratch *scratch, int row) {
    const int columns = work_insert_marked(work, scratch, row);
    sort_by_column(scratch, columns);
    const int present = order_by_kind(work, scratch, columns);
    int group_count = 0;
    for (int place = 0; place < present; place++) {
        const int i = scratch->order[place];
        const Lookup *lookup = &scratch->lookups[i];
        const int start = i > 0 ? scratch->counts[scratch->columns[i - 1]] : 0;
        scratch->groups[group_count++] = (ProductGroup){
            lookup->block->values, &lookup->block->norm_bound, scratch->products + start,
            scratch->counts[scratch->columns[i]] - start, lookup->is_fresh};
        if (place + 1 == present ||
            scratch->lookups[scratch->order[place + 1]].columns != lookup->columns) {
            stacks_run(work, scratch, row, &work->columns[scratch->columns[i]], group_count);
            group_count = 0;
        }
    }
    for (int i = 0; i < columns; i++) {
        scratch->counts[scratch->columns[i]] = 0;
    }
    scratch->found_count = 0;
}

static void find_products(Work *work, Scratch *scratch, int row, const Block *a) {
    const KBlock k_block = work->k_blocks[a->column];
    const Filter filter = work_filter(work, row, a->norm);
    const Block *end = work->b->blocks + k_block.end;
    int count = scratch->found_count;
    for (const Block *b = work->b->blocks + k_block.begin; b < end; b++) {
        const int column = b->column;
        if (filter_drops(filter, b->norm)) {
            work_counts(work, scratch, row, work->columns[column].kind)[k_block.kind].filtered++;
            continue;
        }
        if (count == work->batch) {
            scratch->found_count = count;
            flush(work, scratch, row);
            count = 0;
        }
        scratch->found[count++] =
            (Found){column, {a->values, b->values, k_block.size, k_block.kind}};
        scratch->counts[column]++;
        scratch_mark(scratch, column);
    }
    scratch->found_count = count;
}

/* In a thin matrix each block of A leads to a place in B's index that is not in cache. */
static inline __attribute__((always_inline)) void prefetch_k_blocks(const Work *work,
                                                                    const Block *block) {
    const Block *end = work->a->blocks + work->a->starts[work->a->row_count];
    if (block + 2L * BLOCKS_AHEAD < end) {
        const KBlock *k_block = &work->k_blocks[block[BLOCKS_AHEAD].column];
        __builtin_prefetch(&work->k_blocks[block[2L * BLOCKS_AHEAD].column]);
        __builtin_prefetch(work->b->blocks + k_block->begin);
        __builtin_prefetch(work->b->blocks + (k_block->begin + k_block->end) / 2);
        __builtin_prefetch(work->b->blocks + k_block->end);
        __builtin_prefetch(block->values);
    }
}

static void multiply_k_blocks(Work *work, Scratch *scratch, int row, int kind) {
    const Panel *a = work->a;
    for (const Block *block = a->blocks + a->starts[row]; block < a->blocks + a->starts[row + 1];
         block++) {
        const KBlock *k_block = &work->k_blocks[block->column];
        prefetch_k_blocks(work, block);
        if (!k_block->is_merged && (kind == ANY_KIND || k_block->kind == kind)) {
            find_products(work, scratch, row, block);
        }
    }
    if (scratch->found_count > 0) {
        flush(work, scratch, row);
    }
}

static void multiply_row(Work *work, Scratch *scratch, int row) {
    const BlockRow *list = &work->product->c->rows[work->scope.first[ROWS] + row];
    for (int place = 0; place < list->capacity && place < PREFETCHED_BLOCKS_OF_C;
         place += CACHE_LINE / sizeof(Block)) {
        __builtin_prefetch(list->blocks + place, 1);
    }
    const int kinds = work->product->blockings[SUMMED]->kinds.count;
    const double per_block = (work->a->starts[row + 1] - work->a->starts[row]) * work->b_fill;
    if (per_block < LEAST_PRODUCTS_PER_KIND * kinds) {
        multiply_k_blocks(work, scratch, row, ANY_KIND);
        return;
    }
    for (int kind = 0; kind < kinds; kind++) {
        multiply_k_blocks(work, scratch, row, kind);
    }
}

void stacks_multiply(Work *work, Range rows) {
    weft_context *context = work->product->context;
    weft_event event = meter_start(WEFT_EVENT_STACKS);
    int64_t flops = 0;
    const int64_t at_once = divide_up(rows.end - rows.begin, 64L * work->threads);
#pragma omp parallel num_threads(work->threads) reduction(+ : flops)
    {
        /* A copy, so that threads write to no line that another reads. */
        Scratch scratch = work->scratches[omp_get_thread_num()];
#pragma omp for schedule(dynamic, at_once) nowait
        for (int64_t row = rows.begin; row < rows.end; row++) {
            multiply_row(work, &scratch, (int)row);
            if (scratch.thread == 0 && row % at_once == 0) {
                lane_progress(&context->lanes[INPUT_A]);
                lane_progress(&context->lanes[INPUT_B]);
            }
        }
        flops += scratch.flops;
    }
    event.flops = flops;
    meter_stop(&context->meter, &event);
}
