#include "backend/cpu/row_pattern.h"

#include "base/element.h"
#include "base/integers.h"

#include <stddef.h>

static CopyMode find_mode(const Update *update, bool one_by_one) {
    if (!scalar_is(update->beta, 0)) {
        return SCALES | ADDS;
    }
    const CopyMode unscaled = update->conjugate ? CONJUGATES : MOVES;
    return (scalar_is(update->alpha, 1) ? unscaled : SCALES) |
           (update->stream && !one_by_one ? STREAMS : MOVES);
}

static void list_singles(RowPattern *pattern, const RunList *rows) {
    Single *singles = pattern->singles;
    int count = 0;
    for (const Run *run = rows->runs; run < rows->runs + rows->count; run++) {
        for (int64_t i = 0; i < run->length; i++) {
            singles[count++] = (Single){run->from + i, run->to + i};
        }
    }
    pattern->single_count = count;
    pattern->is_even = count > 1;
    for (int i = 2; pattern->is_even && i < count; i++) {
        pattern->is_even =
            singles[i].from - singles[i - 1].from == singles[1].from - singles[0].from &&
            singles[i].to - singles[i - 1].to == singles[1].to - singles[0].to;
    }
}

/* Empty if the column is long, or so thinly used that most of its lines would come in vain. */
static RowSpan span_to_prefetch(int64_t begin, int64_t end, const CopyTask *task) {
    const int bytes = elements[task->type].bytes;
    const int64_t length = (end - begin) * bytes;
    const int64_t touched = task->rows.length * bytes + (int64_t)task->rows.count * CACHE_LINE;
    const bool pays = length <= PREFETCH_MOST_BYTES && length <= touched;
    return pays ? (RowSpan){begin * bytes, end * bytes} : (RowSpan){0, 0};
}

static int64_t find_lead(const CopyTask *task) {
    const int bytes = elements[task->type].bytes;
    const int64_t column_bytes = task->rows.length * bytes;
    const int64_t columns =
        column_bytes > MOST_LEAD_BYTES ? 0 : divide_up(LEAD_BYTES, column_bytes);
    return columns < task->columns.length ? columns * task->source_stride * bytes : 0;
}

void row_pattern_fill(RowPattern *pattern, const CopyTask *task, bool source_is_cached) {
    const RunList *rows = &task->rows;
    const bool one_by_one = rows->length < (int64_t)rows->count * SHORT_RUN;
    pattern->mode = find_mode(&task->update, one_by_one);
    pattern->runs = rows->runs;
    pattern->run_count = one_by_one ? 0 : rows->count;
    list_singles(pattern, one_by_one ? rows : &(RunList){.runs = rows->runs});

    const Run *first = rows->runs;
    const Run *last = first + rows->count - 1;
    const RowSpan none = {0, 0};
    pattern->lookahead = NULL;
    pattern->lead = pattern->mode & STREAMS && !source_is_cached ? find_lead(task) : 0;
    pattern->source_prefetch = source_is_cached || pattern->lead > 0
                                   ? none
                                   : span_to_prefetch(first->from, last->from + last->length, task);
    pattern->target_prefetch =
        pattern->mode & STREAMS ? none : span_to_prefetch(first->to, last->to + last->length, task);
}
