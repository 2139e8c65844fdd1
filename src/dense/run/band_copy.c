/* Copying a band within a rank, column by column. */
#include "base/element.h"
#include "dense/run/local.h"

/* Goes through a stripe's indices without dividing. */
typedef struct {
    int64_t position, count; /* among the stripe's */
    int64_t global, block_end, block, gap;
} StripeWalk;

static StripeWalk walk_from(const Stripe *stripe, Range local, int64_t position) {
    const Axis *axis = &stripe->axis;
    const int64_t global = axis_global(axis, stripe->part, local.begin + position);
    return (StripeWalk){position,    range_length(local),
                        global,      axis_block_from(axis, stripe->part, global).end,
                        axis->block, axis_cycle(axis) - axis->block};
}

/* Moves on to the first index that is at least `global`, and gives its position. */
static int64_t walk_to(StripeWalk *walk, int64_t global) {
    while (walk->global < global && walk->position < walk->count) {
        const int64_t step = smaller(global, walk->block_end) - walk->global;
        walk->position += step;
        walk->global += step;
        if (walk->global == walk->block_end) {
            walk->global += walk->gap;
            walk->block_end = walk->global + walk->block;
        }
    }
    return smaller(walk->position, walk->count);
}

typedef struct {
    const Backend *backend;
    const Stripe *stripes;
    Range locals[2];
    const Band *band;
    RaggedCopy copy; /* of all columns */
} BandCopy;

/* A band's rows only move down from one column to the next. */
static void list_rows(const BandCopy *whole, const Band *band, Range columns, Run *runs) {
    const Stripe *rows = &whole->stripes[ROWS];
    StripeWalk across = walk_from(&whole->stripes[COLUMNS], whole->locals[COLUMNS], columns.begin);
    const Range first = range_intersection(rows->range, band_across(band, ROWS, across.global));
    StripeWalk top = walk_from(rows, whole->locals[ROWS],
                               axis_count_below(&rows->axis, rows->part, first.begin) -
                                   whole->locals[ROWS].begin);
    StripeWalk bottom = top;
    for (Run *run = runs; run < runs + range_length(columns); run++) {
        const Range wanted = band_across(band, ROWS, across.global);
        const int64_t begin = walk_to(&top, wanted.begin);
        const int64_t end =
            wanted.end >= rows->range.end ? top.count : walk_to(&bottom, wanted.end);
        *run = (Run){begin, begin, larger(end - begin, 0)};
        walk_to(&across, across.global + 1);
    }
}

static void copy_columns(const BandCopy *whole, Range columns) {
    Run runs[COPY_MOST_RUNS];
    RaggedCopy copy = whole->copy;
    const int bytes = elements[copy.type].bytes;
    copy.source = (const char *)copy.source + columns.begin * copy.source_stride * bytes;
    copy.target = (char *)copy.target + columns.begin * copy.target_stride * bytes;
    copy.rows = (RunList){runs, .count = (int)range_length(columns)};
    list_rows(whole, whole->band, columns, runs);
    backend_copy_ragged(whole->backend, &copy);
    if (whole->band->diagonal == DIAGONAL_AS_STORED) {
        return;
    }
    const Band diagonal = band_diagonal(whole->band);
    list_rows(whole, &diagonal, columns, runs);
    for (int j = 0; j < copy.rows.count; j++) {
        const int64_t index = runs[j].to + j * copy.target_stride;
        if (runs[j].length > 0) {
            element_store(copy.type, copy.target, index,
                          weft_real(diagonal.diagonal == DIAGONAL_ONE
                                        ? 1
                                        : element_load(copy.type, copy.target, index).real));
        }
    }
}

void band_copy(weft_context *context, weft_type type, const Stripe stripes[2], const Band *band,
               const Place *source, const Place *target, const Update *update) {
    const BandCopy whole = {
        &context->backend,
        stripes,
        {stripe_local(&stripes[ROWS]), stripe_local(&stripes[COLUMNS])},
        band,
        {type, source->data, target->data, source->stride, target->stride, .update = *update}};
    weft_event event = meter_start(WEFT_EVENT_COPY);
    event.m = range_length(whole.locals[ROWS]);
    event.n = range_length(whole.locals[COLUMNS]);
    const int64_t height = band->is_partial && band->least == band->most ? 1 : event.m;
    const int threads =
        backend_copy_threads(whole.backend, height * event.n * elements[type].bytes);
    const int64_t width = threads == 1 ? COPY_MOST_RUNS : COPY_MOST_RUNS / 16;
    if (threads == 1) { /* even a team of one takes as long as a small piece */
        for (int64_t j = 0; j < event.n; j += width) {
            copy_columns(&whole, (Range){j, smaller(j + width, event.n)});
        }
    } else {
#pragma omp parallel for num_threads(threads) schedule(static, 1)
        for (int64_t j = 0; j < event.n; j += width) {
            copy_columns(&whole, (Range){j, smaller(j + width, event.n)});
        }
    }
    meter_stop(&context->meter, &event);
}
