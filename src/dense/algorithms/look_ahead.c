#include "dense/algorithms/look_ahead.h"

#include "dense/plan/tuning.h"

static bool writes_input_of(const Step *writer, const Step *reader) {
    return views_overlap(&writer->views[C], &reader->views[A]) ||
           views_overlap(&writer->views[C], &reader->views[B]);
}

bool steps_conflict(const Step *first, const Step *second) {
    const bool both_add = first->kind == STEP_PRODUCT && second->kind == STEP_PRODUCT;
    return writes_input_of(first, second) || writes_input_of(second, first) ||
           (!both_add && views_overlap(&first->views[C], &second->views[C]));
}

/* A multiply needs the channels for itself, and a failed pivot ends the call. */
static bool holds_back(const Step *step, const Step *transfer) {
    return step->kind == STEP_MULTIPLY || step->kind == STEP_CHECK_PIVOTS ||
           writes_input_of(step, transfer);
}

/* The earliest start from `least` on of the transfer with some number. */
static int64_t earliest_start(const Step *steps, int64_t number, int64_t least) {
    int64_t start = number;
    while (start > least && !holds_back(&steps[start - 1], &steps[number])) {
        start--;
    }
    return start;
}

/* ---- Deferred products ---- */

/* How long a step may keep a rank waiting, in bytes. A transfer that can start before `first` has
 * been hidden already. */
static double exposure(const Step *steps, int64_t number, int64_t first) {
    const bool is_exposed =
        steps[number].sent_bytes > 0 && earliest_start(steps, number, first) > first;
    return is_exposed ? (double)steps[number].sent_bytes + LATENCY_BYTES : 0;
}

/* Roughly the elements of C in some rows or columns. */
static double area_of(const View *c, int d, Range range) {
    const Range across = band_across(&c->band, !d, (range.begin + range.end) / 2);
    return (double)range_length(range) *
           (double)range_length(range_intersection(view_all(*c, !d), across));
}

/* The part of a product that has some rows or columns of C. */
static Step piece_of(const Step *product, int d, Range range, int64_t start) {
    const Operand input = d == ROWS ? A : B;
    Step piece = *product;
    piece.start = start;
    for (Operand operand = input; operand < OPERANDS; operand += C - input) {
        View *view = &piece.views[operand];
        Range ranges[2] = {view_all(*view, ROWS), view_all(*view, COLUMNS)};
        ranges[operand == C || product->ops[operand] == WEFT_OP_N ? d : !d] = range;
        *view = view_part(*view, ranges[ROWS], ranges[COLUMNS]);
    }
    return piece;
}

/* Each exposed transfer gets its share of C, in strips that all ranks have equally much of. */
int look_ahead_cut(const Step *steps, int64_t count, const Step *product,
                   Step pieces[MOST_PIECES]) {
    const View *c = &product->views[C];
    const Axis axes[2] = {view_dimension(*c, ROWS).axis, view_dimension(*c, COLUMNS).axis};
    const int d =
        axis_largest_count(&axes[ROWS]) > 4 * axis_largest_count(&axes[COLUMNS]) ? ROWS : COLUMNS;
    const int64_t extent = axes[d].extent;
    const int64_t cycle = axes[d].parts > 1 ? axis_cycle(&axes[d]) : TILE_MULTIPLE;
    const int64_t strip = round_up(
        larger((int64_t)LEAST_PIECE_WIDTH * axes[d].parts, extent / MOST_PIECES / 4), cycle);
    double area = 0;
    for (int64_t begin = 0; begin < extent; begin += strip) {
        area += area_of(c, d, (Range){begin, smaller(begin + strip, extent)});
    }
    double total = 0;
    int64_t last = product->start;
    for (int64_t number = product->start; number < count; number++) {
        const double bytes = exposure(steps, number, product->start);
        total += bytes;
        last = bytes > 0 ? number : last;
    }
    int made = 0;
    int64_t done = 0;
    double owed = 0;
    for (int64_t number = product->start; number < last && done < extent && made + 1 < MOST_PIECES;
         number++) {
        const double bytes = exposure(steps, number, product->start);
        owed += area * bytes / total;
        Range range = {done, done};
        while (bytes > 0 && done < extent) {
            const Range next = {done, extent - done < 2 * strip ? extent : done + strip};
            if (owed < area_of(c, d, next) / 2) {
                break;
            }
            owed -= area_of(c, d, next);
            range.end = done = next.end;
        }
        if (range_length(range) > 0) {
            pieces[made++] = piece_of(product, d, range, number);
        }
    }
    if (done < extent) {
        pieces[made++] = piece_of(product, d, (Range){done, extent}, last);
    }
    return made;
}

/* ---- Transfers ---- */

static bool share_memory(const Step *first, const Step *second) {
    return first->held_bytes < second->held_bytes + second->buffer_bytes &&
           second->held_bytes < first->held_bytes + first->buffer_bytes;
}

/* The buffers go round a ring, and the transfers take turns in the channels. Both are used again
 * later than they could be, so that a rank seldom waits for a slower one to have read them. */
int64_t look_ahead_start(Step *steps, int64_t count, Range room) {
    int64_t largest = 0;
    for (const Step *step = steps; step < steps + count; step++) {
        largest = larger(largest, step->buffer_bytes);
    }
    room.end = smaller(room.end, room.begin + larger(OPEN_TRANSFERS * largest, LEAST_RING_BYTES));
    Step *latest[CHANNELS] = {NULL};
    int64_t start = 0;
    int64_t offset = room.begin;
    int64_t end = room.begin;
    int channel = 0;
    for (Step *step = steps; step < steps + count; step++) {
        if (step->buffer_bytes == 0) {
            continue;
        }
        step->channel = channel = channel % (CHANNELS - 1) + 1;
        step->held_bytes = offset + step->buffer_bytes <= room.end ? offset : room.begin;
        offset = step->held_bytes + step->buffer_bytes;
        end = larger(end, offset);
        for (int age = 1; age < CHANNELS; age++) {
            const int other = channel > age ? channel - age : channel - age + CHANNELS - 1;
            const Step *earlier = latest[other];
            const bool is_drained = earlier && (other == channel || share_memory(earlier, step));
            step->drained |= (unsigned)is_drained << other;
            if (is_drained || (earlier && age >= OPEN_TRANSFERS)) {
                start = larger(start, earlier - steps + 1);
            }
        }
        step->start = start = earliest_start(steps, step - steps, start);
        latest[channel] = step;
    }
    return end;
}
