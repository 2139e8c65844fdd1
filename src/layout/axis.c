#include "layout/axis.h"

#include "base/integers.h"

/* After the first block, cycles repeat. This is where the part's block starts inside each. */
static int64_t offset_in_cycle(const Axis *axis, int part) {
    const int place = part - axis->source - 1;
    return (place < 0 ? place + axis->parts : place) * axis->block;
}

static int64_t head_count(const Axis *axis, int part) {
    return part == axis->source ? axis->first : 0;
}

Axis axis_make(int64_t extent, int64_t first, int64_t block, int source, int parts) {
    first = larger(parts == 1 ? extent : smaller(first, extent), 1);
    return (Axis){extent, first, larger(smaller(block, extent - first), 1), source, parts};
}

Axis axis_blocked(int64_t extent, int parts) {
    const int64_t block = divide_up(extent, parts);
    return axis_make(extent, block, block, 0, parts);
}

Axis axis_slice(const Axis *axis, int64_t offset, int64_t extent) {
    const int owner = axis_owner(axis, offset);
    const int64_t first = axis_block_from(axis, owner, offset).end - offset;
    return axis_make(extent, first, axis->block, owner, axis->parts);
}

Axis axis_grouped(const Axis *axis, int group, int parts) {
    const int64_t first = axis->first + (group - 1 - axis->source % group) * axis->block;
    return axis_make(axis->extent, first, axis->block * group, axis->source / group % parts, parts);
}

int axis_owner(const Axis *axis, int64_t index) {
    if (index < axis->first) {
        return axis->source;
    }
    return (int)((axis->source + 1 + (index - axis->first) / axis->block) % axis->parts);
}

int64_t axis_count_below(const Axis *axis, int part, int64_t index) {
    if (index <= axis->first) {
        return part == axis->source ? index : 0;
    }
    const int64_t rest = index - axis->first;
    const int64_t into_block = rest % axis_cycle(axis) - offset_in_cycle(axis, part);
    return head_count(axis, part) + rest / axis_cycle(axis) * axis->block +
           larger(smaller(into_block, axis->block), 0);
}

int64_t axis_count_in(const Axis *axis, int part, Range range) {
    return axis_count_below(axis, part, range.end) - axis_count_below(axis, part, range.begin);
}

/* Apart from the source, a part never owns more than the one before it in the ring. */
int64_t axis_largest_count(const Axis *axis) {
    const int next = axis->source + 1 == axis->parts ? 0 : axis->source + 1;
    return larger(axis_count(axis, axis->source), axis_count(axis, next));
}

int64_t axis_smallest_count(const Axis *axis) {
    const int last = (axis->source == 0 ? axis->parts : axis->source) - 1;
    return smaller(axis_count(axis, axis->source), axis_count(axis, last));
}

int axis_busy_parts(const Axis *axis) {
    return (int)smaller(axis->parts, 1 + divide_up(axis->extent - axis->first, axis->block));
}

int64_t axis_global(const Axis *axis, int part, int64_t local) {
    const int64_t rest = local - head_count(axis, part);
    if (rest < 0) {
        return local;
    }
    return axis->first + rest / axis->block * axis_cycle(axis) + offset_in_cycle(axis, part) +
           rest % axis->block;
}

Range axis_block_from(const Axis *axis, int part, int64_t index) {
    if (index < head_count(axis, part)) {
        return (Range){0, axis->first};
    }
    int64_t begin = axis->first + offset_in_cycle(axis, part);
    if (index >= begin + axis->block) {
        begin += ((index - begin - axis->block) / axis_cycle(axis) + 1) * axis_cycle(axis);
    }
    return (Range){begin, begin + axis->block};
}

Range axis_window(const Axis *axis, int part, int64_t tile, int64_t window) {
    const int64_t begin = window * tile;
    const int64_t end = smaller(begin + tile, axis_count(axis, part));
    return stripe_at(axis, part, (Range){begin, end}).range;
}

bool axis_equal(const Axis *a, const Axis *b) {
    return a->extent == b->extent && a->first == b->first && a->block == b->block &&
           a->source == b->source && a->parts == b->parts;
}

bool axis_refines(const Axis *fine, const Axis *coarse) {
    return coarse->parts == 1 || (fine->first == coarse->first && fine->block == coarse->block &&
                                  fine->parts % coarse->parts == 0);
}

/* A bound on what one part owns of any `length` consecutive indices. */
static int64_t most_in_range(const Axis *axis, int64_t length) {
    length = smaller(length, axis->extent);
    const int64_t regular =
        length / axis_cycle(axis) * axis->block + smaller(length % axis_cycle(axis), axis->block);
    return smaller(regular + larger(axis->first - axis->block, 0), length);
}

int64_t axis_most_in_windows(const Axis *axis, const Axis *cut, int64_t tile, int active) {
    const int64_t owned = axis_largest_count(axis);
    if (axis_refines(cut, axis)) {
        return smaller(owned, tile * divide_up(active, axis->parts));
    }
    int64_t most = smaller(owned, tile * active);
    if (tile <= cut->block) {
        /* Each window lies in two blocks at most. */
        most = smaller(most, most_in_range(axis, tile) * 2 * active);
    }
    /* The windows of all parts lie in the same few cycles, except that a long first block makes
     * the source's lag behind. */
    const int64_t together = most_in_range(axis, (tile / cut->block + 2) * axis_cycle(cut));
    return smaller(most, together + (cut->first > cut->block ? tile : 0));
}

Stripe stripe_at(const Axis *axis, int part, Range local) {
    if (local.begin >= local.end) {
        return (Stripe){*axis, part, {0, 0}};
    }
    return (Stripe){
        *axis,
        part,
        {axis_global(axis, part, local.begin), axis_global(axis, part, local.end - 1) + 1}};
}
