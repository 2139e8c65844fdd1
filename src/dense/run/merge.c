/* Merging the columns of several messages. */
#include "base/element.h"
#include "dense/run/local.h"

Merge merge_start(const Axis axes[2], const Packed *messages, int count, weft_type type) {
    Merge merge = {axes, messages, count, elements[type].bytes, {INT64_MAX, 0}};
    for (const Packed *packed = messages; packed < messages + count; packed++) {
        const Overlap *columns = &packed->message->overlaps[COLUMNS];
        const int part = columns->parts[TARGET];
        merge.left = (Range){
            smaller(merge.left.begin, axis_count_below(&axes[TARGET], part, columns->range.begin)),
            larger(merge.left.end, axis_count_below(&axes[TARGET], part, columns->range.end))};
    }
    return merge;
}

/* Enters those of a message's columns that lie in a global range. The first slot is for the local
 * index `first`. */
static void enter_columns(const Merge *merge, const Packed *packed, Range range, int64_t first,
                          Run *slots) {
    const Overlap *all = &packed->message->overlaps[COLUMNS];
    range = (Range){larger(range.begin, all->range.begin), smaller(range.end, all->range.end)};
    if (range.begin >= range.end) {
        return;
    }
    const int *parts = all->parts;
    const Overlap inside = overlap_make(merge->axes, parts[SOURCE], parts[TARGET], range);
    const Overlap before = overlap_make(merge->axes, parts[SOURCE], parts[TARGET],
                                        (Range){all->range.begin, range.begin});
    const int64_t stride = packed->message->overlaps[ROWS].count;
    const int64_t start =
        ((intptr_t)packed->data - (intptr_t)merge->messages->data) / merge->element_bytes;
    RunWalk walk =
        run_walk_start(merge->axes, &inside, (Numbering){.packed = true}, (Numbering){0});
    Run runs[COPY_MOST_RUNS];
    RunList list = {.runs = runs};
    run_walk_next(&walk, &list, COPY_MOST_RUNS);
    for (const Run *run = runs; run < runs + list.count; run++) {
        for (int64_t i = 0; i < run->length; i++) {
            slots[run->to + i - first] =
                (Run){start + (before.count + run->from + i) * stride, run->to + i, 1};
        }
    }
}

bool merge_next(Merge *merge, RunList *list) {
    const Axis *target = &merge->axes[TARGET];
    const int part = merge->messages->message->overlaps[COLUMNS].parts[TARGET];
    list->count = 0;
    while (list->count == 0 && merge->left.begin < merge->left.end) {
        const int64_t first = merge->left.begin;
        const int64_t length = smaller(COPY_MOST_RUNS, merge->left.end - first);
        const Range range = {axis_global(target, part, first),
                             axis_global(target, part, first + length - 1) + 1};
        for (int64_t slot = 0; slot < length; slot++) {
            list->runs[slot].length = 0;
        }
        for (int i = 0; i < merge->count; i++) {
            enter_columns(merge, &merge->messages[i], range, first, list->runs);
        }
        for (int64_t slot = 0; slot < length; slot++) {
            const Run run = list->runs[slot];
            list->runs[list->count] = run;
            list->count += (int)run.length;
        }
        merge->left.begin += length;
    }
    list->length = list->count;
    return list->count > 0;
}
