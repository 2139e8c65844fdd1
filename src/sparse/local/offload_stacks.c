/* Stacks for a device. They hold the products of many rows, since a launch needs thousands of
 * groups. Every row has its own part of the batch's lists, so nothing depends on which thread took
 * it. The batch is then binned: a stack for each common shape, and a mixed one for the rest. */
#include "sparse/local/offload_state.h"
#include "sparse/local/stacks.h"

#include <omp.h>
#include <string.h>

enum { NO_BLOCK = -1, MIXED = 0 };

typedef struct {
    int first; /* of its products, and of its runs, which are no more */
    int runs;
} RowPart;

typedef struct {
    int64_t flops;
    int bin;
} ShapeTally;

static int64_t most_products(const Offload *offload, int64_t row) {
    const Work *work = offload->work;
    const Range blocks = blocks_of_row(work->a, row, offload->k_blocks);
    int64_t count = 0;
    for (int64_t i = blocks.begin; i < blocks.end; i++) {
        const KBlock *k_block = &work->k_blocks[work->a->blocks[i].column];
        count += k_block->is_merged ? 0 : k_block->end - k_block->begin;
    }
    return count;
}

/* Counts a row's products by column. Returns a bit for each kind of k among them. */
static uint32_t count_products(const Offload *offload, Scratch *scratch, int row, Range blocks) {
    const Work *work = offload->work;
    uint32_t kinds = 0;
    for (const Block *a = work->a->blocks + blocks.begin; a < work->a->blocks + blocks.end; a++) {
        const KBlock k_block = work->k_blocks[a->column];
        const Filter filter = work_filter(work, row, a->norm);
        for (int i = k_block.begin; !k_block.is_merged && i < k_block.end; i++) {
            const Block *b = &work->b->blocks[i];
            if (filter_drops(filter, b->norm)) {
                work_counts(work, scratch, row, work->columns[b->column].kind)[k_block.kind]
                    .filtered++;
            } else {
                scratch->counts[b->column]++;
                scratch_mark(scratch, b->column);
                kinds |= 1U << k_block.kind;
            }
        }
    }
    return kinds;
}

/* The scratch's counts are now each column's next place in the list. */
static void list_products(const Offload *offload, Scratch *scratch, int row, Range blocks,
                          int kind) {
    const Work *work = offload->work;
    DeviceProduct *products = offload->products.items;
    for (int64_t index = blocks.begin; index < blocks.end; index++) {
        const Block *a = &work->a->blocks[index];
        const KBlock k_block = work->k_blocks[a->column];
        const Filter filter = work_filter(work, row, a->norm);
        for (int i = k_block.begin; !k_block.is_merged && k_block.kind == kind && i < k_block.end;
             i++) {
            const Block *b = &work->b->blocks[i];
            if (!filter_drops(filter, b->norm) && scratch->counts[b->column] != NO_BLOCK) {
                products[scratch->counts[b->column]++] =
                    (DeviceProduct){offload_place(offload, INPUT_A, index),
                                    offload_place(offload, INPUT_B, i), k_block.size, a->column};
            }
        }
    }
}

/* Cuts a block's products, which `whole` covers, wherever k changes. */
static ProductRun *cut_into_runs(const Offload *offload, ProductRun whole, ProductRun *runs) {
    const Work *work = offload->work;
    const DeviceProduct *products = offload->products.items;
    const int end = whole.group.first + whole.group.count;
    for (int first = whole.group.first, next = first; first < end; first = next) {
        const int k = products[first].k;
        while (next < end && products[next].k == k) {
            next++;
        }
        *runs = whole;
        runs->group.first = first;
        runs->group.count = next - first;
        runs->shape += work->k_blocks[products[first].k_block].kind;
        runs++->flops = (int64_t)whole.group.m * whole.group.n * k * (next - first) *
                        elements[offload->engine.type].flops;
    }
    return runs;
}

static void find_runs(Offload *offload, Scratch *scratch, int row, RowPart *part) {
    Work *work = offload->work;
    const Range blocks = blocks_of_row(work->a, row, offload->k_blocks);
    uint32_t kinds = count_products(offload, scratch, row, blocks);
    const int columns = kinds ? offload_insert_marked(work, scratch, row) : 0;
    for (int i = 0, first = part->first; i < columns; i++) {
        int *count = &scratch->counts[scratch->columns[i]];
        const int products = scratch->lookups[i].block ? *count : 0;
        *count = products > 0 ? first : NO_BLOCK;
        first += products;
    }
    for (; kinds; kinds &= kinds - 1) {
        list_products(offload, scratch, row, blocks, __builtin_ctz(kinds));
    }
    ProductRun *const runs = (ProductRun *)offload->runs.items + part->first;
    ProductRun *next = runs;
    const ShapeCounts *origin =
        shape_table_at(&work->product->context->shapes, scratch->thread, 0, 0);
    for (int i = 0, first = part->first; i < columns; i++) {
        const Column *column = &work->columns[scratch->columns[i]];
        const int end = scratch->counts[scratch->columns[i]];
        scratch->counts[scratch->columns[i]] = 0;
        if (end != NO_BLOCK) {
            const ProductRun whole = {
                .group = {0, first, end - first, (uint16_t)work_row_size(work, row),
                          (uint16_t)column->size},
                .row = row,
                .column = scratch->columns[i],
                .shape = (int)(work_counts(work, scratch, row, column->kind) - origin),
                .block = scratch->lookups[i].block};
            next = cut_into_runs(offload, whole, next);
            first = end;
        }
    }
    part->runs = (int)(next - runs);
}

/* Returns the number of runs, which then lie end to end. */
static int find_batch(Offload *offload, Range rows) {
    const Work *work = offload->work;
    RowPart *parts = offload->rows.items;
#pragma omp parallel for num_threads(work->threads) schedule(guided)
    for (int64_t row = rows.begin; row < rows.end; row++) {
        find_runs(offload, &work->scratches[omp_get_thread_num()], (int)row,
                  &parts[row - rows.begin]);
    }
    ProductRun *runs = offload->runs.items;
    int count = 0;
    for (const RowPart *part = parts; part < parts + (rows.end - rows.begin); part++) {
        memmove(runs + count, runs + part->first, sizeof *runs * (size_t)part->runs);
        count += part->runs;
    }
    return count;
}

/* ---- On the CPU after all ---- */

static const char *values_at(const Panel *panel, int row, int column) {
    const Block *blocks = panel->blocks + panel->starts[row];
    return blocks[blocks_find(blocks, panel->starts[row + 1] - panel->starts[row], column)].values;
}

static void run_on_cpu(const Offload *offload, Scratch *scratch, const ProductRun *run) {
    const Work *work = offload->work;
    const DeviceProduct *products = (DeviceProduct *)offload->products.items + run->group.first;
    Block *block = run->block;
    for (int done = 0; done < run->group.count; done += work->batch) {
        const int count = (int)smaller(run->group.count - done, work->batch);
        for (int i = 0; i < count; i++) {
            const int t = products[done + i].k_block;
            scratch->products[i] =
                (BlockProduct){values_at(work->a, run->row, t), values_at(work->b, t, run->column),
                               work->k_blocks[t].size, work->k_blocks[t].kind};
        }
        float norm_of_part = 0;
        scratch->groups[0] = (ProductGroup){block->values, &norm_of_part, scratch->products, count,
                                            residents_claim(&offload->residents, block)};
        stacks_run(work, scratch, run->row, &work->columns[run->column], 1);
    }
}

static void multiply_on_cpu(const Offload *offload, const DeviceStack *stack) {
    const Work *work = offload->work;
    const ProductRun *runs = stack->runs;
#pragma omp parallel num_threads(work->threads)
    {
        Scratch scratch = work->scratches[omp_get_thread_num()];
#pragma omp for schedule(guided)
        for (int i = 0; i < stack->count; i++) {
            /* The thread that has a block's first run takes the others too. */
            const bool is_first = i == 0 || runs[i - 1].block != runs[i].block;
            for (int j = i; is_first && j < stack->count && runs[j].block == runs[i].block; j++) {
                run_on_cpu(offload, &scratch, &runs[j]);
            }
        }
    }
}

/* ---- On the device ---- */

static void count_on_device(const Offload *offload, const DeviceStack *stack, int64_t flops) {
    weft_context *context = offload->work->product->context;
    const ProductRun *end = stack->runs + stack->count;
    bool is_uniform = true;
    for (const ProductRun *run = stack->runs; run < end; run++) {
        is_uniform &=
            run->group.m == stack->runs->group.m && run->group.n == stack->runs->group.n &&
            stack->products[run->group.first].k == stack->products[stack->runs->group.first].k;
    }
    for (const ProductRun *run = stack->runs; run < end; run++) {
        ShapeCounts *counts = &context->shapes.counts[run->shape];
        counts->on_device += run->group.count;
        counts->uniform += is_uniform ? run->group.count : 0;
        counts->flops += run->flops;
    }
    context->meter.counters[WEFT_COUNTER_DEVICE_FLOPS] += flops;
}

/* If the device's C fills up on the way, the stack goes in several launches. */
static void multiply_on_device(Offload *offload, DeviceStack stack, ProductRun *runs,
                               const Tiling *tiling) {
    StackEngine *engine = &offload->engine;
    for (const ProductRun *end = runs + stack.count; runs < end && offload_is_well(offload);) {
        for (stack.runs = runs; runs < end; runs++) {
            const int64_t place = residents_place(&offload->residents, engine, runs->block,
                                                  (int64_t)runs->group.m * runs->group.n);
            if (place < 0) {
                break;
            }
            runs->group.c = (uint32_t)place;
        }
        stack.count = (int)(runs - stack.runs);
        if (stack.count > 0) {
            const SentStack sent = stack_engine_send(engine, &stack, tiling);
            stack_engine_launch(engine, &sent);
        }
        if (runs < end) {
            residents_collect(&offload->residents, engine);
        }
    }
}

static void multiply_bin(Offload *offload, ProductRun *runs, int count, bool is_uniform) {
    DeviceStack stack = {.runs = runs, .count = count, .products = offload->products.items};
    if (is_uniform) {
        stack.m = runs->group.m;
        stack.n = runs->group.n;
        stack.k = stack.products[runs->group.first].k;
    }
    int64_t flops = 0;
    for (int i = 0; i < count; i++) {
        flops += runs[i].flops;
    }
    Tiling tiling;
    if (flops >= offload->engine.settings.least_flops &&
        stack_engine_offer(&offload->engine, &stack, &tiling)) {
        multiply_on_device(offload, stack, runs, &tiling);
        count_on_device(offload, &stack, flops);
    } else {
        multiply_on_cpu(offload, &stack);
    }
}

/* ---- Binning ---- */

/* The last kind of a dimension may stand for several sizes. */
static bool is_one_shape(const ShapeTable *table, int shape) {
    return shape_table_read(table, shape, WEFT_SHAPE_M) > 0 &&
           shape_table_read(table, shape, WEFT_SHAPE_N) > 0 &&
           shape_table_read(table, shape, WEFT_SHAPE_K) > 0;
}

/* Gives each common shape a bin after the mixed one, and returns the batch's flops. */
static int64_t choose_bins(const Offload *offload, int count) {
    const StackSettings *settings = &offload->engine.settings;
    const ShapeTable *table = &offload->work->product->context->shapes;
    const ProductRun *runs = offload->runs.items;
    ShapeTally *tallies = offload->shapes.items;
    int64_t flops = 0;
    memset(tallies, 0, sizeof *tallies * (size_t)shape_table_count(table));
    for (int i = 0; i < count; i++) {
        tallies[runs[i].shape].flops += runs[i].flops;
        flops += runs[i].flops;
    }
    const int64_t least =
        larger(settings->uniform_flops, divide_up(flops, larger(settings->shapes, 1)));
    for (int shape = 0, bins = 0; shape < shape_table_count(table) && bins < settings->shapes;
         shape++) {
        if (tallies[shape].flops >= least && is_one_shape(table, shape)) {
            tallies[shape].bin = ++bins;
        }
    }
    return flops;
}

static int64_t multiply_batch(Offload *offload, int count) {
    const int64_t flops = choose_bins(offload, count);
    const ShapeTally *tallies = offload->shapes.items;
    const ProductRun *runs = offload->runs.items;
    ProductRun *sorted = offload->sorted_runs.items;
    int ends[MOST_UNIFORM_SHAPES + 2] = {0};
    for (int i = 0; i < count; i++) {
        ends[tallies[runs[i].shape].bin + 1]++;
    }
    for (int bin = 0; bin <= MOST_UNIFORM_SHAPES; bin++) {
        ends[bin + 1] += ends[bin];
    }
    for (int i = 0; i < count; i++) {
        sorted[ends[tallies[runs[i].shape].bin]++] = runs[i];
    }
    /* The mixed stack comes last: if it is left to the CPU, the device is busy meanwhile. */
    for (int bin = MOST_UNIFORM_SHAPES; bin >= MIXED; bin--) {
        const int begin = bin > MIXED ? ends[bin - 1] : 0;
        if (ends[bin] > begin) {
            multiply_bin(offload, sorted + begin, ends[bin] - begin, bin != MIXED);
        }
    }
    return flops;
}

/* Gives their parts to as many rows as fit a batch, and returns the products that they may have. */
static int64_t plan_batch(const Offload *offload, Range *batch, int64_t end) {
    RowPart *parts = offload->rows.items;
    int64_t products = 0;
    for (; batch->end < end; batch->end++) {
        const int64_t more = most_products(offload, batch->end);
        if (products + more > offload->engine.rooms.products) {
            break;
        }
        parts[batch->end - batch->begin] = (RowPart){(int)products, 0};
        products += more;
    }
    return products;
}

void offload_stacks(Offload *offload, Range rows) {
    weft_context *context = offload->work->product->context;
    weft_event event = meter_start(WEFT_EVENT_STACKS);
    offload_reserve(offload, &offload->rows, rows.end - rows.begin, sizeof(RowPart));
    offload_reserve(offload, &offload->shapes, shape_table_count(&context->shapes),
                    sizeof(ShapeTally));
    for (Range batch = {rows.begin, rows.begin}; batch.end < rows.end && offload_is_well(offload);
         batch.begin = batch.end) {
        const int64_t products = plan_batch(offload, &batch, rows.end);
        if (products > 0 &&
            offload_reserve(offload, &offload->products, products, sizeof(DeviceProduct)) &&
            offload_reserve(offload, &offload->runs, products, sizeof(ProductRun))) {
            const int count = find_batch(offload, batch);
            if (count > 0 &&
                offload_reserve(offload, &offload->sorted_runs, count, sizeof(ProductRun))) {
                event.flops += multiply_batch(offload, count);
            }
        }
        lane_progress(&context->lanes[INPUT_A]);
        lane_progress(&context->lanes[INPUT_B]);
    }
    meter_stop(&context->meter, &event);
}
