/* Stacks for a device. They hold the products of many rows, since a launch needs thousands of
 * groups. Every row has its own part of the batch's lists, so nothing depends on which thread took
 * it. */
#include "sparse/local/offload_bins.h"
#include "sparse/local/stacks.h"

#include <omp.h>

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

/* Puts what the finder lists for a row in the device's terms. */
static void find_runs(Offload *offload, const Scratch *scratch, int row, RowShare *share,
                      int64_t longest) {
    Work *work = offload->work;
    Pair *own = (Pair *)offload->pairs.items + 2 * longest * scratch->thread;
    Found found = {
        {own, own + longest}, (PairRun *)offload->pair_runs.items + longest * scratch->thread, 0};
    const RowPart whole = whole_part(row, blocks_in_slab(offload, row));
    finder_find(work, scratch, &whole, &found);
    const int count = found.runs[found.count].first;
    const Pair *pairs = found.list.pairs;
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

/* False if the rows have no products, or memory ran out. */
static bool find_batch(Offload *offload, Range rows, RowShare *shares) {
    const Work *work = offload->work;
    int64_t products = 0;
    int64_t longest = 1;
    for (RowShare *share = shares; share < shares + (rows.end - rows.begin); share++) {
        share->first = (int)products;
        products += share->most;
        longest = larger(longest, share->most + 1);
    }
    if (products == 0 ||
        !offload_reserve(offload, &offload->products, products, sizeof(DeviceProduct)) ||
        !offload_reserve(offload, &offload->runs, products, sizeof(ProductRun))) {
        return false;
    }
    /* Each thread sorts in a list of its own, and all of those take little more than the batch. */
    const int team = (int)smaller(work->team, products / longest + 1);
    if (!offload_reserve(offload, &offload->pairs, 2 * longest * team, sizeof(Pair)) ||
        !offload_reserve(offload, &offload->pair_runs, team * longest, sizeof(PairRun))) {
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

static int place_in_panel(const SparsePanel *panel, int row, int column) {
    const int start = panel->starts[row];
    return start + blocks_find(panel->blocks + start, panel->starts[row + 1] - start, column);
}

/* Few stacks come back, so finding their pairs again costs less than keeping them all. */
static void recall_pairs(const Offload *offload, const ProductRun *run, Range part, Pair *pairs) {
    const Work *work = offload->work;
    const DeviceProduct *products = (DeviceProduct *)offload->products.items + run->group.first;
    for (int64_t i = part.begin; i < part.end; i++) {
        const int t = products[i].k_block;
        *pairs++ =
            (Pair){place_in_panel(work->a, run->row, t), place_in_panel(work->b, t, run->column),
                   run->column, work->k_blocks[t].size, work->k_blocks[t].kind};
    }
}

/* The block's own mark must stay, so the stack gets a stand-in for it. */
static void run_on_cpu(const Offload *offload, const Scratch *scratch, const ProductRun *run) {
    Work *work = offload->work;
    const bool is_unset = residents_claim(&offload->residents, run->block);
    Block stand_in = {.mark = is_unset ? BLOCK_UNSET : 0, .values = ((Block *)run->block)->values};
    OpenStack stack = {.work = work, .scratch = scratch};
    for (int done = 0; done < run->group.count; done += work->batch) {
        const int count = (int)smaller(run->group.count - done, work->batch);
        recall_pairs(offload, run, (Range){done, done + count}, scratch->list.pairs);
        const Found piece = {scratch->list, (PairRun[]){{0, 0}, {count, 0}}, 1};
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

static void multiply_bin(Offload *offload, const Bin bins[BINS], int number) {
    const Bin *bin = &bins[number];
    DeviceStack stack = {
        .runs = bin->runs, .count = bin->count, .products = offload->products.items};
    if (number != MIXED) {
        stack.m = bin->runs->group.m;
        stack.n = bin->runs->group.n;
        stack.k = stack.products[bin->runs->group.first].k;
    }
    Tiling tiling;
    if (bin->flops >= offload->engine.settings.least_flops &&
        stack_engine_offer(&offload->engine, &stack, &tiling)) {
        multiply_on_device(offload, stack, bin->runs, &tiling);
        bins_count(offload, bins, number);
    } else {
        multiply_on_cpu(offload, &stack);
    }
}

/* Returns the flops. */
static int64_t multiply_batch(Offload *offload, Range rows, RowShare *shares) {
    Bin bins[BINS];
    if (!find_batch(offload, rows, shares) ||
        !bins_fill(offload, shares, (int)(rows.end - rows.begin), bins)) {
        return 0;
    }
    int64_t flops = 0;
    /* The mixed stack comes last: if it is left to the CPU, the device is busy meanwhile. */
    for (int bin = BINS - 1; bin >= MIXED; bin--) {
        if (bins[bin].count > 0) {
            multiply_bin(offload, bins, bin);
        }
        flops += bins[bin].flops;
    }
    return flops;
}

void offload_stacks(Offload *offload, Range rows) {
    if (!offload_reserve(offload, &offload->rows, rows.end - rows.begin, sizeof(RowShare))) {
        return;
    }
    weft_event event = meter_start(WEFT_EVENT_STACKS);
    RowShare *shares = offload->rows.items;
#pragma omp parallel for num_threads(offload->work->team) schedule(static)
    for (int64_t row = rows.begin; row < rows.end; row++) {
        shares[row - rows.begin] = (RowShare){
            .most = (int)finder_most_products(offload->work, blocks_in_slab(offload, row))};
    }
    for (Range batch = {rows.begin, rows.begin}; batch.end < rows.end && offload_is_well(offload);
         batch.begin = batch.end) {
        for (int64_t room = offload->engine.rooms.products;
             batch.end < rows.end && (room -= shares[batch.end - rows.begin].most) >= 0;) {
            batch.end++;
        }
        event.flops += multiply_batch(offload, batch, shares + (batch.begin - rows.begin));
        work_progress(offload->work);
    }
    meter_stop(&offload->work->product->context->meter, &event);
}
