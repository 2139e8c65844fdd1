#include "layout/overlap.h"

#include "base/integers.h"

#include <stddef.h>

/* Steps through the blocks of the axis that has fewer, and counts the other's share of each. */
static int64_t count_by_blocks(const Axis axes[2], const int parts[2], Range range) {
    const Side coarse = axis_cycle(&axes[SOURCE]) > axis_cycle(&axes[TARGET]) ? SOURCE : TARGET;
    int64_t count = 0;
    while (range.begin < range.end) {
        const Range block = axis_block_from(&axes[coarse], parts[coarse], range.begin);
        const Range inside = {larger(block.begin, range.begin), smaller(block.end, range.end)};
        if (inside.begin < inside.end) {
            count += axis_count_in(&axes[!coarse], parts[!coarse], inside);
        }
        range.begin = block.end;
    }
    return count;
}

static int64_t count_by_periods(const Axis axes[2], const int parts[2], Range range) {
    const int64_t period =
        least_common_multiple(axis_cycle(&axes[SOURCE]), axis_cycle(&axes[TARGET]));
    const int64_t regular = larger(range.begin, larger(axes[SOURCE].first, axes[TARGET].first));
    const int64_t periods = (range.end - regular) / period;
    if (periods < 2) {
        return count_by_blocks(axes, parts, range);
    }
    /* Whole periods are taken off the end, and any of them stands for all. */
    const int64_t rest = range.end - periods * period;
    return count_by_blocks(axes, parts, (Range){range.begin, rest}) +
           periods * count_by_blocks(axes, parts, (Range){rest, rest + period});
}

static inline int64_t count_shared(const Axis axes[2], const int parts[2], Range range) {
    for (Side fine = SOURCE; fine <= TARGET; fine++) {
        const Axis *coarse = &axes[!fine];
        if (axis_refines(&axes[fine], coarse)) {
            /* A class is shared whole or not at all. */
            const int turns = parts[fine] - axes[fine].source - (parts[!fine] - coarse->source);
            return turns % coarse->parts == 0 ? axis_count_in(&axes[fine], parts[fine], range) : 0;
        }
    }
    return count_by_periods(axes, parts, range);
}

Overlap overlap_make(const Axis axes[2], int source_part, int target_part, Range range) {
    Overlap overlap = {{source_part, target_part}, range, 0};
    overlap.count = count_shared(axes, overlap.parts, range);
    return overlap;
}

int64_t overlap_count_in(const Axis axes[2], const Overlap *overlap, Range range) {
    range = range_intersection(overlap->range, range);
    return range_length(range) == range_length(overlap->range) ? overlap->count
           : range_length(range) == 0                          ? 0
                                      : count_shared(axes, overlap->parts, range);
}

Range overlap_next(const Axis axes[2], const Overlap *overlap, int64_t index, int64_t end) {
    while (index < end) {
        const Range source = axis_block_from(&axes[SOURCE], overlap->parts[SOURCE], index);
        const Range target = axis_block_from(&axes[TARGET], overlap->parts[TARGET], index);
        index = larger(index, larger(source.begin, target.begin));
        const int64_t stop = smaller(smaller(source.end, target.end), end);
        if (index < stop) {
            return (Range){index, stop};
        }
    }
    return (Range){end, end};
}

int64_t overlap_consecutive_from(const Axis axes[2], const Overlap *overlap, Side side) {
    const int part = overlap->parts[side];
    const int64_t first = axis_count_below(&axes[side], part, overlap->range.begin);
    const int64_t end = axis_count_below(&axes[side], part, overlap->range.end);
    return end - first == overlap->count ? first : -1;
}

static void seek(RunWalk *walk, Side side, int64_t index) {
    const Axis *axis = &walk->axes[side];
    const int part = walk->overlap->parts[side];
    walk->blocks[side] = axis_block_from(axis, part, index);
    walk->block_local[side] = axis_count_below(axis, part, walk->blocks[side].begin);
}

/* Moves to the side's first block that ends after `index`. Mostly that is the very next one, which
 * is found without a division. */
static void advance(RunWalk *walk, Side side, int64_t index) {
    const Axis *axis = &walk->axes[side];
    Range *block = &walk->blocks[side];
    const int64_t end = block->end + axis_cycle(axis);
    if (end <= index) {
        seek(walk, side, index);
        return;
    }
    walk->block_local[side] += block->end - block->begin;
    *block = (Range){end - axis->block, end};
}

RunWalk run_walk_start(const Axis axes[2], const Overlap *overlap, Numbering source,
                       Numbering target) {
    RunWalk walk = {.axes = axes, .overlap = overlap, .numberings = {source, target}};
    for (Side side = SOURCE; side <= TARGET; side++) {
        if (!walk.numberings[side].packed) {
            const int64_t first = overlap_consecutive_from(axes, overlap, side);
            walk.starts[side] = first < 0 ? -1 : first - walk.numberings[side].origin;
        }
    }
    if (walk.starts[SOURCE] < 0 || walk.starts[TARGET] < 0) {
        seek(&walk, SOURCE, overlap->range.begin);
        seek(&walk, TARGET, overlap->range.begin);
    }
    return walk;
}

static int64_t position(const RunWalk *walk, Side side, int64_t index) {
    if (walk->starts[side] >= 0) {
        return walk->starts[side] + walk->done;
    }
    return walk->block_local[side] + index - walk->blocks[side].begin -
           walk->numberings[side].origin;
}

/* There must be one left. */
static Run next_run(RunWalk *walk) {
    const Overlap *overlap = walk->overlap;
    if (walk->starts[SOURCE] >= 0 && walk->starts[TARGET] >= 0) {
        return (Run){walk->starts[SOURCE], walk->starts[TARGET], overlap->count};
    }
    for (;;) {
        const Range *blocks = walk->blocks;
        const Side behind = blocks[SOURCE].end < blocks[TARGET].end ? SOURCE : TARGET;
        const int64_t begin =
            larger(larger(blocks[SOURCE].begin, blocks[TARGET].begin), overlap->range.begin);
        const Run run = {position(walk, SOURCE, begin), position(walk, TARGET, begin),
                         smaller(blocks[behind].end, overlap->range.end) - begin};
        advance(walk, behind, begin);
        if (run.length > 0) {
            return run;
        }
    }
}

bool run_walk_next(RunWalk *walk, RunList *list, int capacity) {
    list->count = 0;
    list->length = 0;
    while (list->count < capacity && walk->done < walk->overlap->count) {
        const Run run = next_run(walk);
        Run *last = list->count > 0 ? &list->runs[list->count - 1] : NULL;
        if (last && last->from + last->length == run.from && last->to + last->length == run.to) {
            last->length += run.length;
        } else {
            list->runs[list->count++] = run;
        }
        list->length += run.length;
        walk->done += run.length;
    }
    return list->count > 0;
}
