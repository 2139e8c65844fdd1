/* Stacks for a device. They hold the products of many rows, since a launch needs thousands of
 * groups. Every row has its own part of the batch's lists, so nothing depends on which thread took
 * it. The batch is then binned: a stack for each common shape, and a mixed one for the rest. */
#include "sparse/local/offload_state.h"
#include "sparse/local/stacks.h"

#include <omp.h>
#include <string.h>

enum { MIXED = 0 };

/* A row's part of the batch's lists. */
typedef struct {
    int number; /* of the row in the batch */
    int first;  /* of its products, and of its runs, which are no more */
    int runs;
} RowShare;

typedef struct {
    int64_t flops;
    int bin;
} ShapeTally;

static Range blocks_in_slab(const Offload *offload, int64_t row) {
    return panel_row(offload->work->a, row, offload->k_blocks);
}

static void list_products(const Offload *offload, const Pair *pairs, int count,
                          DeviceProduct *products) {
    for (int i = 0; i < count; i++) {
        products[i] = (DeviceProduct){offload_place(offload, INPUT_A, pairs[i].a),
                                      offload_place(offload, INPUT_B, pairs[i].b), pairs[i].k,
                                      offload->work->a->blocks[pairs[i].a].column};
    }
}

/* Puts what the finder lists for a row in the device's terms. Its pairs stay, in case a stack is
 * left to the CPU. */
static void find_runs(Offload *offload, const Scratch *scratch, int row, RowShare *share) {
    Work *work = offload->work;
    Pair *pairs = (Pair *)offload->pairs.items + share->first;
    Found found = {{pairs, (Pair *)offload->spare_pairs.items + share->first},
                   (PairRun *)offload->pair_runs.items + share->first + share->number,
                   0};
    const RowPart whole = whole_part(row, blocks_in_slab(offload, row));
    finder_find(work, scratch, &whole, &found);
    const int count = found.runs[found.count].first;
    memmove(pairs, found.list.pairs, sizeof *pairs * (size_t)count);
    list_products(offload, pairs, count, (DeviceProduct *)offload->products.items + share->first);
    const ShapeCounts *origin =
        shape_table_at(&work->product->context->shapes, scratch->thread, 0, 0);
    const uint16_t m = work->rows[row].size;
    ProductRun *runs = (ProductRun *)offload->runs.items + share->first;
    for (const PairRun *run = found.runs; run < found.runs + found.count; run++) {
        const Pair *pair = &pairs[run->first];
        const Column column = work->columns[pair->column];
        const int length = run[1].first - run->first;
        runs[share->runs] = (ProductRun){
            .group = {0, share->first + run->first, length, m, column.size},
            .row = row,
            .column = pair->column,
            .shape = (int)(work_counts(work, scratch, row, column.kind) - origin) + pair->k_kind,
            .block = scratch->blocks[run->block],
            .flops =
                (int64_t)m * column.size * pair->k * length * elements[offload->engine.type].flops};
        share->runs += scratch->blocks[run->block] != NULL;
    }
}

/* Returns the number of runs, which then lie end to end. */
static int find_batch(Offload *offload, Range rows) {
    const Work *work = offload->work;
    RowShare *parts = offload->rows.items;
#pragma omp parallel for num_threads(work->team) schedule(guided)
    for (int64_t row = rows.begin; row < rows.end; row++) {
        find_runs(offload, &work->scratches[omp_get_thread_num()], (int)row,
                  &parts[row - rows.begin]);
    }
    ProductRun *runs = offload->runs.items;
    int count = 0;
    for (const RowShare *part = parts; part < parts + (rows.end - rows.begin); part++) {
        memmove(runs + count, runs + part->first, sizeof *runs * (size_t)part->runs);
        count += part->runs;
    }
    return count;
}

/* ---- On the CPU after all ---- */

/* The block's own mark must stay, so the stack gets a stand-in for it. */
static void run_on_cpu(const Offload *offload, const Scratch *scratch, const ProductRun *run) {
    Work *work = offload->work;
    const bool is_unset = residents_claim(&offload->residents, run->block);
    Block stand_in = {.mark = is_unset ? BLOCK_UNSET : 0, .values = ((Block *)run->block)->values};
    OpenStack stack = {.work = work, .scratch = scratch};
    for (int done = 0; done < run->group.count; done += work->batch) {
        const int count = (int)smaller(run->group.count - done, work->batch);
        const Found piece = {{(Pair *)offload->pairs.items + run->group.first + done, NULL},
                             (PairRun[]){{0, 0}, {count, 0}},
                             1};
        stack_add(&stack, run->row, &piece, &(Block *){&stand_in});
        stack_flush(&stack);
    }
}

static void multiply_on_cpu(const Offload *offload, const DeviceStack *stack) {
    const Work *work = offload->work;
    const ProductRun *runs = stack->runs;
#pragma omp parallel num_threads(work->team)
    {
        const Scratch *scratch = &work->scratches[omp_get_thread_num()];
#pragma omp for schedule(guided)
        for (int i = 0; i < stack->count; i++) {
            /* The thread that has a block's first run takes the others too. */
            const bool is_first = i == 0 || runs[i - 1].block != runs[i].block;
            for (int j = i; is_first && j < stack->count && runs[j].block == runs[i].block; j++) {
                run_on_cpu(offload, scratch, &runs[j]);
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
    RowShare *parts = offload->rows.items;
    int64_t products = 0;
    for (; batch->end < end; batch->end++) {
        const int64_t more =
            finder_most_products(offload->work, blocks_in_slab(offload, batch->end));
        if (products + more > offload->engine.rooms.products) {
            break;
        }
        parts[batch->end - batch->begin] =
            (RowShare){(int)(batch->end - batch->begin), (int)products, 0};
        products += more;
    }
    return products;
}

void offload_stacks(Offload *offload, Range rows) {
    weft_context *context = offload->work->product->context;
    weft_event event = meter_start(WEFT_EVENT_STACKS);
    offload_reserve(offload, &offload->rows, rows.end - rows.begin, sizeof(RowShare));
    offload_reserve(offload, &offload->shapes, shape_table_count(&context->shapes),
                    sizeof(ShapeTally));
    for (Range batch = {rows.begin, rows.begin}; batch.end < rows.end && offload_is_well(offload);
         batch.begin = batch.end) {
        const int64_t products = plan_batch(offload, &batch, rows.end);
        if (products > 0 && offload_reserve(offload, &offload->pairs, products, sizeof(Pair)) &&
            offload_reserve(offload, &offload->spare_pairs, products, sizeof(Pair)) &&
            offload_reserve(offload, &offload->pair_runs, products + batch.end - batch.begin,
                            sizeof(PairRun)) &&
            offload_reserve(offload, &offload->products, products, sizeof(DeviceProduct)) &&
            offload_reserve(offload, &offload->runs, products, sizeof(ProductRun))) {
            const int count = find_batch(offload, batch);
            if (count > 0 &&
                offload_reserve(offload, &offload->sorted_runs, count, sizeof(ProductRun))) {
                event.flops += multiply_batch(offload, count);
            }
        }
        work_progress(offload->work);
    }
    meter_stop(&context->meter, &event);
}
