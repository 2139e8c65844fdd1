/* A counting sort. The rows are cut into lots, and a thread tallies and then moves the runs of one.
 */
#include "sparse/local/offload_bins.h"

#include <string.h>

enum { MOST_LOTS = 32 };

/* There is a table of these for the whole batch, and then one for each lot. */
typedef struct {
    int64_t flops;
    int products, runs, bin;
} ShapeTally;

typedef struct {
    const RowShare *begin, *end;
    ShapeTally *tallies;
    ProductRun *next[BINS];
} Lot;

static const ShapeTable *shapes_of(const Offload *offload) {
    return &offload->work->product->context->shapes;
}

/* The last kind of a dimension may stand for several sizes. */
static bool is_one_shape(const ShapeTable *table, int shape) {
    return shape_table_read(table, shape, WEFT_SHAPE_M) > 0 &&
           shape_table_read(table, shape, WEFT_SHAPE_N) > 0 &&
           shape_table_read(table, shape, WEFT_SHAPE_K) > 0;
}

static void tally_lot(const ProductRun *runs, const Lot *lot) {
    for (const RowShare *row = lot->begin; row < lot->end; row++) {
        for (const ProductRun *run = runs + row->first; run < runs + row->first + row->runs;
             run++) {
            ShapeTally *tally = &lot->tallies[run->shape];
            tally->flops += run->flops;
            tally->products += run->group.count;
            tally->runs++;
        }
    }
}

static void choose_bins(const Offload *offload, const Lot *lots, int lot_count, Bin bins[BINS]) {
    const StackSettings *settings = &offload->engine.settings;
    const int shapes = shape_table_count(shapes_of(offload));
    ShapeTally *totals = offload->shapes.items;
    int64_t flops = 0;
    for (const Lot *lot = lots; lot < lots + lot_count; lot++) {
        for (int shape = 0; shape < shapes; shape++) {
            totals[shape].flops += lot->tallies[shape].flops;
            totals[shape].products += lot->tallies[shape].products;
            totals[shape].runs += lot->tallies[shape].runs;
            flops += lot->tallies[shape].flops;
        }
    }
    const int64_t least =
        larger(settings->uniform_flops, divide_up(flops, larger(settings->shapes, 1)));
    for (int shape = 0, used = 0; shape < shapes; shape++) {
        ShapeTally *total = &totals[shape];
        if (used < settings->shapes && total->flops >= least &&
            is_one_shape(shapes_of(offload), shape)) {
            total->bin = ++used;
        }
        bins[total->bin].flops += total->flops;
        bins[total->bin].count += total->runs;
        bins[total->bin].shapes += total->runs > 0;
    }
}

static void place_lots(const Offload *offload, Lot *lots, int lot_count, Bin bins[BINS]) {
    const ShapeTally *totals = offload->shapes.items;
    const int shapes = shape_table_count(shapes_of(offload));
    ProductRun *next[BINS];
    for (int bin = 0; bin < BINS; bin++) {
        next[bin] = bins[bin].runs =
            bin == 0 ? offload->sorted_runs.items : bins[bin - 1].runs + bins[bin - 1].count;
    }
    for (Lot *lot = lots; lot < lots + lot_count; lot++) {
        memcpy(lot->next, next, sizeof next);
        for (int shape = 0; shape < shapes; shape++) {
            next[totals[shape].bin] += lot->tallies[shape].runs;
        }
    }
}

static void move_lot(const ProductRun *runs, const ShapeTally *totals, Lot *lot) {
    for (const RowShare *row = lot->begin; row < lot->end; row++) {
        for (const ProductRun *run = runs + row->first; run < runs + row->first + row->runs;
             run++) {
            *lot->next[totals[run->shape].bin]++ = *run;
        }
    }
}

bool bins_fill(Offload *offload, const RowShare *rows, int row_count, Bin bins[BINS]) {
    const int shapes = shape_table_count(shapes_of(offload));
    int count = 0;
    for (int row = 0; row < row_count; row++) {
        count += rows[row].runs;
    }
    /* Each table must be worth reading, and lie in cache lines of its own. */
    const int lot_count =
        (int)smaller(smaller(offload->work->team, MOST_LOTS), count / larger(shapes, 1) + 1);
    const int64_t stride = shapes + CACHE_LINE / (int64_t)sizeof(ShapeTally) + 1;
    if (!offload_reserve(offload, &offload->shapes, (lot_count + 1) * stride, sizeof(ShapeTally)) ||
        !offload_reserve(offload, &offload->sorted_runs, count + 1, sizeof(ProductRun))) {
        return false;
    }
    ShapeTally *totals = offload->shapes.items;
    memset(totals, 0, sizeof *totals * (size_t)((lot_count + 1) * stride));
    memset(bins, 0, BINS * sizeof *bins);
    Lot lots[MOST_LOTS];
#pragma omp parallel for num_threads(lot_count) schedule(static)
    for (int64_t lot = 0; lot < lot_count; lot++) {
        lots[lot] =
            (Lot){rows + row_count * lot / lot_count, rows + row_count * (lot + 1) / lot_count,
                  .tallies = totals + (lot + 1) * stride};
        tally_lot(offload->runs.items, &lots[lot]);
    }
    choose_bins(offload, lots, lot_count, bins);
    place_lots(offload, lots, lot_count, bins);
#pragma omp parallel for num_threads(lot_count) schedule(static)
    for (int lot = 0; lot < lot_count; lot++) {
        move_lot(offload->runs.items, totals, &lots[lot]);
    }
    return true;
}

void bins_count(const Offload *offload, const Bin bins[BINS], int bin) {
    weft_context *context = offload->work->product->context;
    const ShapeTally *totals = offload->shapes.items;
    for (int shape = 0; shape < shape_table_count(&context->shapes); shape++) {
        if (totals[shape].bin == bin && totals[shape].runs > 0) {
            const bool is_uniform = bins[bin].shapes == 1 && is_one_shape(&context->shapes, shape);
            ShapeCounts *counts = &context->shapes.counts[shape];
            counts->on_device += totals[shape].products;
            counts->uniform += is_uniform ? totals[shape].products : 0;
            counts->flops += totals[shape].flops;
        }
    }
    context->meter.counters[WEFT_COUNTER_DEVICE_FLOPS] += bins[bin].flops;
}
