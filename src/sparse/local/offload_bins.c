#include "sparse/local/offload_bins.h"

#include <string.h>

typedef struct {
    int64_t flops;
    int products, runs, bin;
} ShapeTally;

static const ShapeTable *shapes_of(const Offload *offload) {
    return &offload->work->product->context->shapes;
}

/* The last kind of a dimension may stand for several sizes. */
static bool is_one_shape(const ShapeTable *table, int shape) {
    return shape_table_read(table, shape, WEFT_SHAPE_M) > 0 &&
           shape_table_read(table, shape, WEFT_SHAPE_N) > 0 &&
           shape_table_read(table, shape, WEFT_SHAPE_K) > 0;
}

static void choose_bins(const Offload *offload, int64_t flops, Bin bins[BINS]) {
    const StackSettings *settings = &offload->engine.settings;
    const int shapes = shape_table_count(shapes_of(offload));
    ShapeTally *totals = offload->shapes.items;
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

/* A counting sort. */
bool bins_fill(Offload *offload, const RowShare *rows, int row_count, Bin bins[BINS]) {
    const int shapes = shape_table_count(shapes_of(offload));
    const ProductRun *runs = offload->runs.items;
    if (!offload_reserve(offload, &offload->shapes, shapes, sizeof(ShapeTally))) {
        return false;
    }
    ShapeTally *totals = memset(offload->shapes.items, 0, sizeof *totals * (size_t)shapes);
    int64_t flops = 0;
    int count = 0;
    for (const RowShare *row = rows; row < rows + row_count; count += row++->runs) {
        for (int i = row->first; i < row->first + row->runs; i++) {
            totals[runs[i].shape].flops += runs[i].flops;
            totals[runs[i].shape].products += runs[i].group.count;
            totals[runs[i].shape].runs++;
            flops += runs[i].flops;
        }
    }
    if (!offload_reserve(offload, &offload->sorted_runs, count, sizeof(ProductRun))) {
        return false;
    }
    choose_bins(offload, flops, memset(bins, 0, BINS * sizeof *bins));
    ProductRun *next[BINS];
    for (int bin = 0; bin < BINS; bin++) {
        next[bin] = bins[bin].runs =
            bin == 0 ? offload->sorted_runs.items : bins[bin - 1].runs + bins[bin - 1].count;
    }
    for (const RowShare *row = rows; row < rows + row_count; row++) {
        for (int i = row->first; i < row->first + row->runs; i++) {
            *next[totals[runs[i].shape].bin]++ = runs[i];
        }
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
