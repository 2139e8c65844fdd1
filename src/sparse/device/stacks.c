/* Stacks for a device. They hold the products of many rows, since a launch needs thousands of
 * groups. Every row has its own part of the batch's lists, so nothing depends on which thread took
 * it. */
#include "sparse/local/stacks.h"
#include "sparse/device/offload.h"

#include <omp.h>
#include <string.h>

/* A row's part of the batch's lists. */
typedef struct {
    int most;  /* products that it may have */
    int first; /* of its products, and of its runs, which are no more */
    int runs;
} RowShare;

/* Puts what the finder lists for a row in the device's terms. `room` is that of each list. */
static void find_runs(Offload *offload, const ThreadLists *scratch, int row, RowShare *share,
                      int64_t room) {
    Work *work = offload->work;
    const List *lists = offload->lists;
    const int64_t own = room * scratch->thread;
    FoundPairs found = {{(BlockPair *)lists[PAIRS].items + own, (int *)lists[KEYS].items + own,
                         (PairRun *)lists[PAIR_RUNS].items + own},
                        .room = (int)room};
    finder_list(work, scratch, &(RowRest){row, .a = panel_row(work->a, row, offload->slab)},
                &found);
    finder_make_runs(work, scratch, row, &found, share->first);
    DeviceProduct *products = lists[PRODUCTS].items;
    for (const BlockPair *pair = found.lists.pairs; pair < found.lists.pairs + found.pairs;
         pair++) {
        const int t = work->a->blocks[pair->a].column;
        products[finder_place(scratch, *pair)] =
            (DeviceProduct){offload_place(offload, INPUT_A, pair->a),
                            offload_place(offload, INPUT_B, pair->b), work->k_blocks[t].size, t};
    }
    finder_finish(scratch, &found);
    const ShapeCounts *origin =
        shape_table_at(&work->product->context->shapes, scratch->thread, 0, 0);
    const uint16_t m = work->rows[row].size;
    ProductRun *runs = (ProductRun *)lists[RUNS].items + share->first;
    for (const PairRun *run = found.lists.runs; run < found.lists.runs + found.runs; run++) {
        const ColumnOfStep column = work->columns[run->column];
        const ShapeCounts *counts = work_counts(work, scratch->thread, row, column.kind);
        /* The last kind may stand for several sizes, each of which gets a run of its own. */
        for (int first = run->first, end = first; first < run->first + run->count; first = end) {
            while (++end < run->first + run->count && products[end].k == products[first].k) {
            }
            runs[share->runs++] =
                (ProductRun){.group = {0, first, end - first, m, column.size},
                             .row = row,
                             .column = run->column,
                             .shape = (int)(counts - origin) + run->k_kind,
                             .block = run->c,
                             .flops = (int64_t)m * column.size * products[first].k * (end - first) *
                                      elements[offload->engine.type].flops};
        }
    }
}

/* False if the rows have no products, or memory ran out. */
static bool find_batch(Offload *offload, Range rows, RowShare *shares) {
    const Work *work = offload->work;
    int64_t products = 0;
    int64_t longest = 1;
    for (RowShare *share = shares; share < shares + (rows.end - rows.begin); share++) {
        share->first = (int)products;
        products += share->most;
        longest = larger(longest, share->most + MASK_BITS);
    }
    if (products == 0 || !offload_list(offload, PRODUCTS, products, sizeof(DeviceProduct)) ||
        !offload_list(offload, RUNS, products, sizeof(ProductRun))) {
        return false;
    }
    /* Each thread sorts in a list of its own, and all of those take little more than the batch. */
    const int team = (int)smaller(work->team, products / longest + 1);
    if (!offload_list(offload, PAIRS, team * longest, sizeof(BlockPair)) ||
        !offload_list(offload, KEYS, team * longest, sizeof(int)) ||
        !offload_list(offload, PAIR_RUNS, team * longest, sizeof(PairRun))) {
        return false;
    }
#pragma omp parallel for num_threads(team) schedule(guided)
    for (int64_t row = rows.begin; row < rows.end; row++) {
        find_runs(offload, &work->scratches[omp_get_thread_num()], (int)row,
                  &shares[row - rows.begin], longest);
    }
    return true;
}

/* ---- On the CPU after all ---- */

static const char *values_in_panel(const SparsePanel *panel, int row, int column) {
    return panel->blocks[panel_row(panel, row, (Range){column, column + 1}).begin].values;
}

/* Few stacks come back, so finding their blocks again costs less than keeping them all. The block
 * of C must keep its own mark, so the stack gets a stand-in for it. */
static void run_on_cpu(const Offload *offload, const ThreadLists *scratch, const ProductRun *run) {
    Work *work = offload->work;
    const DeviceProduct *products =
        (DeviceProduct *)offload->lists[PRODUCTS].items + run->group.first;
    const KBlock *k_block = &work->k_blocks[products->k_block];
    const bool is_unset = offload_claim(offload, run->block);
    Block stand_in = {.mark = is_unset ? BLOCK_UNSET : 0, .values = ((Block *)run->block)->values};
    OpenStack stack = {.work = work, .scratch = scratch};
    for (int done = 0; done < run->group.count; done += work->batch) {
        const int count = (int)smaller(run->group.count - done, work->batch);
        for (int i = 0; i < count; i++) {
            const int t = products[done + i].k_block;
            scratch->products[i] = (BlockProduct){values_in_panel(work->a, run->row, t),
                                                  values_in_panel(work->b, t, run->column)};
        }
        stack_add(&stack, run->row,
                  &(PairRun){&stand_in, 0, count, run->column, k_block->size, k_block->kind}, 1);
        stack_flush(&stack);
    }
}

static void multiply_on_cpu(const Offload *offload, const DeviceStack *stack) {
    const Work *work = offload->work;
    const ProductRun *runs = stack->runs;
#pragma omp parallel num_threads(work->team)
    {
        const ThreadLists *scratch = &work->scratches[omp_get_thread_num()];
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

/* If the device's C fills up on the way, the stack goes in several launches. */
static void multiply_on_device(Offload *offload, DeviceStack stack, ProductRun *runs,
                               const Tiling *tiling) {
    StackEngine *engine = &offload->engine;
    for (const ProductRun *end = runs + stack.count; runs < end && offload_is_well(offload);) {
        for (stack.runs = runs; runs < end; runs++) {
            const int64_t place =
                offload_place_in_c(offload, runs->block, (int64_t)runs->group.m * runs->group.n);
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
            offload_download(offload);
        }
    }
}

/* ---- Bins, each of which becomes a stack: one for each common shape, and one for the rest ---- */

enum { MIXED = 0, BINS = MOST_UNIFORM_SHAPES + 1 };

typedef struct {
    ProductRun *runs; /* in the order of their rows */
    int count, shapes;
    int64_t flops;
} Bin;

typedef struct {
    int64_t flops;
    int products, runs, bin;
} ShapeTotal;

/* The last kind of a dimension may stand for several sizes. */
static bool is_one_shape(const ShapeTable *table, int shape) {
    return shape_table_read(table, shape, WEFT_SHAPE_M) > 0 &&
           shape_table_read(table, shape, WEFT_SHAPE_N) > 0 &&
           shape_table_read(table, shape, WEFT_SHAPE_K) > 0;
}

/* A counting sort of the runs that some rows have. Returns their flops, or 0 if memory ran out. */
static int64_t fill_bins(Offload *offload, const RowShare *rows, const RowShare *end,
                         ShapeTotal *totals, Bin bins[BINS]) {
    const StackSettings *settings = &offload->engine.settings;
    const ShapeTable *table = &offload->work->product->context->shapes;
    const ProductRun *runs = offload->lists[RUNS].items;
    int64_t flops = 0;
    int count = 0;
    memset(totals, 0, sizeof *totals * (size_t)shape_table_count(table));
    for (const RowShare *row = rows; row < end; count += row++->runs) {
        for (int i = row->first; i < row->first + row->runs; i++) {
            totals[runs[i].shape].flops += runs[i].flops;
            totals[runs[i].shape].products += runs[i].group.count;
            totals[runs[i].shape].runs++;
            flops += runs[i].flops;
        }
    }
    const int64_t least =
        larger(settings->uniform_flops, divide_up(flops, larger(settings->shapes, 1)));
    for (int shape = 0, used = 0; shape < shape_table_count(table); shape++) {
        ShapeTotal *total = &totals[shape];
        if (used < settings->shapes && total->flops >= least && is_one_shape(table, shape)) {
            total->bin = ++used;
        }
        bins[total->bin].flops += total->flops;
        bins[total->bin].count += total->runs;
        bins[total->bin].shapes += total->runs > 0;
    }
    ProductRun *next[BINS] = {offload_list(offload, SORTED_RUNS, count, sizeof *runs)};
    if (!next[0]) {
        return 0;
    }
    for (int bin = 0; bin < BINS; bin++) {
        next[bin] = bins[bin].runs = bin == 0 ? next[0] : next[bin - 1] + bins[bin - 1].count;
    }
    for (const RowShare *row = rows; row < end; row++) {
        for (int i = row->first; i < row->first + row->runs; i++) {
            *next[totals[runs[i].shape].bin]++ = runs[i];
        }
    }
    return flops;
}

static void multiply_bin(Offload *offload, const ShapeTotal *totals, const Bin *bin, int number) {
    weft_context *context = offload->work->product->context;
    DeviceStack stack = {
        .runs = bin->runs, .count = bin->count, .products = offload->lists[PRODUCTS].items};
    if (number != MIXED) {
        stack.m = bin->runs->group.m;
        stack.n = bin->runs->group.n;
        stack.k = stack.products[bin->runs->group.first].k;
    }
    Tiling tiling;
    if (bin->flops < offload->engine.settings.least_flops ||
        !stack_engine_offer(&offload->engine, &stack, &tiling)) {
        multiply_on_cpu(offload, &stack);
        return;
    }
    multiply_on_device(offload, stack, bin->runs, &tiling);
    for (int shape = 0; shape < shape_table_count(&context->shapes); shape++) {
        if (totals[shape].bin == number && totals[shape].runs > 0) {
            const bool is_uniform = bin->shapes == 1 && is_one_shape(&context->shapes, shape);
            ShapeCounts *counts = &context->shapes.counts[shape];
            counts->on_device += totals[shape].products;
            counts->uniform += is_uniform ? totals[shape].products : 0;
            counts->flops += totals[shape].flops;
        }
    }
    context->meter.counters[WEFT_COUNTER_DEVICE_FLOPS] += bin->flops;
}

/* Returns the flops. */
static int64_t multiply_batch(Offload *offload, Range rows, RowShare *shares) {
    const int shapes = shape_table_count(&offload->work->product->context->shapes);
    ShapeTotal *totals = offload_list(offload, BY_SHAPE, shapes, sizeof *totals);
    Bin bins[BINS] = {0};
    const int64_t flops =
        totals && find_batch(offload, rows, shares)
            ? fill_bins(offload, shares, shares + range_length(rows), totals, bins)
            : 0;
    /* The mixed stack comes last: if it is left to the CPU, the device is busy meanwhile. */
    for (int bin = BINS - 1; flops > 0 && bin >= MIXED; bin--) {
        if (bins[bin].count > 0) {
            multiply_bin(offload, totals, &bins[bin], bin);
        }
    }
    return flops;
}

void offload_stacks(Offload *offload, Range rows) {
    RowShare *shares = offload_list(offload, BY_ROW, range_length(rows), sizeof *shares);
    if (!shares) {
        return;
    }
    weft_event event = meter_start(WEFT_EVENT_STACKS);
#pragma omp parallel for num_threads(offload->work->team) schedule(static)
    for (int64_t row = rows.begin; row < rows.end; row++) {
        shares[row - rows.begin] =
            (RowShare){.most = (int)finder_most_products(
                           offload->work, panel_row(offload->work->a, row, offload->slab))};
    }
    for (Range batch = {rows.begin, rows.begin}; batch.end < rows.end && offload_is_well(offload);
         batch.begin = batch.end) {
        for (int64_t room = offload->engine.rooms.products;
             batch.end < rows.end && (room -= shares[batch.end - rows.begin].most) >= 0;) {
            batch.end++;
        }
        event.flops += multiply_batch(offload, batch, shares + (batch.begin - rows.begin));
        context_progress(offload->work->product->context);
    }
    meter_stop(&offload->work->product->context->meter, &event);
}
