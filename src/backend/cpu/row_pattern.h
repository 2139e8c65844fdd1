/* What a copy does in each column, worked out once for all of them. */
#pragma once

#include "backend/backend.h"
#include "base/memory.h"

/* Flags: what an update has to do beyond moving bits. */
typedef unsigned CopyMode;
enum { MOVES = 0, SCALES = 1, ADDS = 2, STREAMS = 4, CONJUGATES = 8, MASKS = 16 };

enum {
    /* Runs shorter than this, on average, cost more to loop over than their elements do to move. */
    SHORT_RUN = 4,
    /* The hardware's prefetcher is only getting started when a column of up to this length ends, so
     * such columns are requested a few ahead. It matters most for lines in another core's cache. */
    PREFETCH_MOST_BYTES = 4096,
    PREFETCH_COLUMNS = 2,
    /* Streamed stores leave the way from memory idle, so each requests the source's line that lies
     * a whole number of columns on: about this much later, and not if that is too far for cache. */
    LEAD_BYTES = 4096,
    MOST_LEAD_BYTES = 64 << 10,
};

enum { TILE_MOST_ROWS = 64, TILE_MOST_COLUMNS = 256 };

typedef struct {
    int64_t from, to;
} Single;

/* In bytes from the top of a column. */
typedef struct {
    int64_t begin, end;
} RowSpan;

/* Lines to request while a tile is written out: the source of the next. Each column that is written
 * takes its share of the next tile's columns. */
typedef struct {
    const char *source;
    const int64_t *column_offsets; /* in elements */
    int element_bytes, column_count, columns_each;
    int line_count;
    int64_t line_offsets[TILE_MOST_ROWS];
} Lookahead;

/* The rows are given as runs or, where those are short, one by one. */
typedef struct {
    CopyMode mode;
    const Run *runs;
    int run_count, single_count;
    bool is_even; /* the singles are equally far apart, as with blocks of 1 */
    RowSpan source_prefetch, target_prefetch;
    int64_t lead;               /* in bytes of the source */
    const Lookahead *lookahead; /* or NULL */
    Single singles[COPY_MOST_RUNS * SHORT_RUN];
} RowPattern;

void row_pattern_fill(RowPattern *pattern, const CopyTask *task, bool source_is_cached);

/* Always inlined, or the compiler finds that a call has no effect and drops it. */
static inline __attribute__((always_inline)) void
row_pattern_prefetch(const RowPattern *pattern, const void *source_column, void *target_column) {
    const RowSpan source = pattern->source_prefetch;
    const RowSpan target = pattern->target_prefetch;
    for (int64_t offset = source.begin; offset < source.end; offset += CACHE_LINE) {
        __builtin_prefetch((const char *)source_column + offset, 0);
    }
    for (int64_t offset = target.begin; offset < target.end; offset += CACHE_LINE) {
        __builtin_prefetch((char *)target_column + offset, 1);
    }
}

static inline __attribute__((always_inline)) void lookahead_request(const Lookahead *next,
                                                                    int64_t written) {
    const int64_t first = written * next->columns_each;
    for (int64_t j = first; j < first + next->columns_each && j < next->column_count; j++) {
        const char *column = next->source + next->column_offsets[j] * next->element_bytes;
        for (int line = 0; line < next->line_count; line++) {
            __builtin_prefetch(column + next->line_offsets[line], 0, 2);
        }
    }
}
