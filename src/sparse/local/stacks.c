#include "sparse/local/stacks.h"

#include <omp.h>

void stack_add(OpenStack *stack, int row, const PairRun *runs, int count) {
    const Work *work = stack->work;
    const Backend *backend = &work->product->context->backend;
    const ColumnOfStep *columns = work->columns;
    const uint16_t m = work->rows[row].size;
    const bool is_tall = backend_stack_uses_blas(backend, m, WEFT_MAX_BLOCK);
    const int64_t row_flops = (int64_t)m * elements[work->product->type].flops;
    const int kinds = work->product->summed->kinds.count;
    ShapeCounts *restrict by_kinds = work_counts(work, stack->scratch->thread, row, 0);
    ProductGroup *restrict group = stack->scratch->groups + stack->groups;
    const int end = count > 0 ? runs[count - 1].first + runs[count - 1].count : stack->products;
    /* Runs that all have one shape are counted with the first. Else 1.03 on very sparse. */
    const bool is_uniform = kinds == 1 && work->c->blockings[COLUMNS].kinds.count == 1;
    int64_t all_flops = 0;
    for (const PairRun *run = runs; run < runs + count; run++) {
        const ColumnOfStep column = columns[is_uniform ? 0 : run->column];
        Block *c = run->c;
        *group++ = (ProductGroup){c->values, &c->norm_bound, run->first, run->count,
                                  m,         column.size,    run->k,     block_claim(c)};
        if (is_uniform && run > runs) {
            continue;
        }
        const int products = is_uniform ? end - run->first : run->count;
        ShapeCounts *counts = &by_kinds[column.kind * kinds + run->k_kind];
        const int64_t flops = row_flops * column.size * run->k * products;
        const bool is_on_blas = is_tall && backend_stack_uses_blas(backend, m, column.size);
        *(is_on_blas ? &counts->on_blas : &counts->on_kernel) += products;
        counts->uniform += products;
        counts->flops += flops;
        all_flops += flops;
    }
    stack->flops += all_flops;
    stack->groups += count;
    stack->products = end;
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
        context_progress(product->context);
    }
}

static void add_part(OpenStack *stack, int row, FoundPairs *found) {
    Work *work = stack->work;
    const ThreadLists *scratch = stack->scratch;
    const Block *a = work->a->blocks;
    const Block *b = work->b->blocks;
    BlockProduct *restrict products = scratch->products;
    finder_make_runs(work, scratch, row, found, stack->products);
    for (const BlockPair *pair = found->lists.pairs, *end = pair + found->pairs; pair < end;
         pair++) {
        products[finder_place(scratch, *pair)] =
            (BlockProduct){a[pair->a].values, b[pair->b].values};
    }
    finder_finish(scratch, found);
    stack_add(stack, row, found->lists.runs, found->runs);
}

/* Groups point into the row's list of blocks, so they are multiplied before that can grow again. */
static void multiply_row(OpenStack *stack, int row, Range a) {
    Work *work = stack->work;
    const ThreadLists *scratch = stack->scratch;
    /* A row of C that was cleared has kept its list, which is about to be written. */
    const int local = work->rows[row].local;
    const BlockRow list = work->c->rows[local];
    for (int place = 0; place < smaller(list.capacity, PREFETCHED_OF_C);
         place += CACHE_LINE / sizeof(Block)) {
        __builtin_prefetch(list.blocks + place, 1);
    }
    RowRest rest = {row, a, .is_flat = true};
    FoundPairs found;
    found.lists = scratch->pairs;
    found.room = work->batch;
    for (int parts = 0; rest.a.begin < rest.a.end;) {
        if (!finder_list(work, scratch, &rest, &found)) {
            continue;
        }
        if ((parts++ > 0 && !work->product->retains_sparsity) ||
            stack->products + found.pairs > smaller(work->batch, USUAL_STACK)) {
            stack_flush(stack);
        }
        const bool is_last = stack->ends_sums && parts == 1 && rest.a.begin == rest.a.end;
        const ArenaCursor before =
            is_last ? work->c->arena.cursors[scratch->thread] : (ArenaCursor){0};
        add_part(stack, row, &found);
        if (is_last && found.runs >= LEAST_FILTERED_RUNS) {
            stack_flush(stack);
            const Block *blocks = work->c->rows[local].blocks;
            const PairRun *runs = found.lists.runs;
            sparse_filter_new(work->c, scratch->thread, &before, local,
                              (Range){runs->c - blocks, runs[found.runs - 1].c + 1 - blocks},
                              work->product->filter_eps);
        }
    }
}

/* Returns the flops. */
static int64_t multiply_rows(Work *work, Range rows, Range k_blocks, bool ends_sums) {
    const int64_t at_once =
        divide_up(rows.end - rows.begin, (int64_t)TURNS_PER_THREAD * work->team);
    int64_t flops = 0;
#pragma omp parallel num_threads(work->team) reduction(+ : flops)
    {
        OpenStack stack = {work, &work->scratches[omp_get_thread_num()], .ends_sums = ends_sums};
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

/* With one strip, the tile stays as it is. */
void stacks_multiply(Work *work, Range rows, TileCounts tiles) {
    weft_event event = meter_start(WEFT_EVENT_STACKS);
    for (int strip = 0; strip < tiles.strips; strip++) {
        for (int slab = 0; slab < tiles.slabs; slab++) {
            const Range k_blocks = share_of(work->scope.count[SUMMED], slab, tiles.slabs);
            if (tiles.strips > 1) {
                work_enter_tile(work, k_blocks,
                                share_of(work->scope.count[COLUMNS], strip, tiles.strips));
            }
            event.flops +=
                multiply_rows(work, rows, k_blocks,
                              work->ends_sums && work->may_drop &&
                                  !work->product->retains_sparsity && slab + 1 == tiles.slabs);
        }
    }
    meter_stop(&work->product->context->meter, &event);
}

bool stacks_rival_blas(const Work *work) {
    const SparseProduct *product = work->product;
    return product_kernel_op(product, INPUT_A) == WEFT_OP_N &&
           backend_stack_rivals_blas(&product->context->backend, product->type,
                                     blocking_mean_size(&work->c->blockings[ROWS]),
                                     blocking_mean_size(&work->c->blockings[COLUMNS]),
                                     blocking_mean_size(product->summed));
}

/* A slab costs a visit to each row, and to the blocks of C that it reaches. That is little beside
 * products of long blocks, if all of C stays in cache or its blocks are far smaller than B's. */
static bool are_slabs_cheap(const Work *work, double c_bytes, double slabs) {
    const double m = blocking_mean_size(&work->c->blockings[ROWS]);
    const double k = blocking_mean_size(work->product->summed);
    return work->b->bytes / panel_blocks(work->b) >= LEAST_LONG_BLOCK &&
           (c_bytes <= (double)work->product->context->hardware.cache_bytes ||
            (k >= LEAST_K_OVER_M * m && (double)work->products >= slabs * work->scope.count[ROWS]));
}

/* A tile of B should stay in cache while the rows of A run past. Where slabs are cheap, they are
 * made thin enough for the second level. */
TileCounts stacks_choose_tiles(const Work *work) {
    const Hardware *hardware = &work->product->context->hardware;
    const double near = (double)hardware_cached_bytes(hardware);
    const double far = (double)hardware_uncached_bytes(hardware);
    const double b_bytes = (double)work->b->bytes;
    const double products = b_bytes > near ? masks_estimate_products(work) : 0;
    if (products < LEAST_PRODUCTS_PER_B * panel_blocks(work->b)) {
        return (TileCounts){1, 1};
    }
    /* Products at random reach the share 1 - exp(-products / cells) of C. */
    const double cells = (double)work->scope.count[ROWS] * work->scope.count[COLUMNS];
    const double share = -expm1(-products / cells);
    const double c_bytes = share * (double)work_total_size(work, ROWS, work_all(work, ROWS)) *
                           (double)work_total_size(work, COLUMNS, work_all(work, COLUMNS)) *
                           elements[work->product->type].bytes;
    const double thin_slabs = fmin(ceil(b_bytes / near), work->scope.count[SUMMED]);
    if (are_slabs_cheap(work, c_bytes, thin_slabs)) {
        return (TileCounts){(int)thin_slabs, 1};
    }
    const double wanted = ceil(b_bytes / (TILE_OVER_CACHE * far));
    const double worth = products / (work->may_drop ? FILTERED_VISIT_COST : 1);
    const double most_slabs = fmax(worth / (share * cells) / LEAST_PRODUCTS_PER_C, 1);
    const double most_strips = fmax(worth / panel_blocks(work->a) / LEAST_PRODUCTS_PER_A, 1);
    const double even_slabs = fmax(sqrt(wanted * (double)work->a->bytes / (2 * c_bytes)), 1);
    const double strips = floor(fmin(ceil(wanted / fmin(even_slabs, most_slabs)), most_strips));
    const double slabs = floor(fmin(ceil(wanted / strips), most_slabs));
    return strips * slabs * MOST_TILE_EXCESS >= wanted ? (TileCounts){(int)slabs, (int)strips}
                                                       : (TileCounts){1, 1};
}
