/* Some rows of A stay on the device while B passes in strips of columns. If all of A fits, each
 * block is uploaded once. Blocks of k are cut into slabs only if rows or strips would be thin. */
#include "sparse/device/offload.h"

#include <string.h>

/* So many blocks of k that any one row of A and column of B fit, or a region's if there are
 * regions. */
static Range next_slab(const Offload *offload, int edge, int64_t first) {
    const Work *work = offload->work;
    const StepSizes *sizes = &offload->sizes;
    const StackRooms *rooms = &offload->engine.rooms;
    int64_t depth = INT64_MAX;
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        if (sizes->elements[input] > (double)rooms->elements[input]) {
            depth = smaller(depth, rooms->elements[input] /
                                       larger(sizes->largest[input], larger(edge, 1)));
        }
    }
    depth = larger(depth, sizes->largest[SUMMED]);
    const int64_t all = work->scope.count[COLUMNS];
    const int64_t columns = smaller(edge * all / larger(sizes->totals[COLUMNS], 1) + 1, all);
    const int64_t end =
        smaller(work->scope.count[SUMMED], first + larger(rooms->products / columns, 1));
    Range slab = {first, first};
    for (; slab.end < end && work->k_blocks[slab.end].size <= depth; slab.end++) {
        depth -= work->k_blocks[slab.end].size;
    }
    return slab;
}

/* As many rows of A from `first` on as fit. */
static Range next_rows(const Offload *offload, int64_t first) {
    const Work *work = offload->work;
    Range rows = {first, first};
    for (int64_t room = offload->engine.rooms.elements[STORE_A]; rows.end < work->a->row_count;
         rows.end++) {
        const Range blocks = panel_row(work->a, rows.end, offload->slab);
        for (int64_t i = blocks.begin; i < blocks.end; i++) {
            room -=
                (int64_t)work->rows[rows.end].size * work->k_blocks[work->a->blocks[i].column].size;
        }
        if (room < 0) {
            break;
        }
    }
    return rows;
}

/* Counts B's blocks in each column of the slab. */
static void count_columns(const Offload *offload, BlockCount *columns) {
    const Work *work = offload->work;
    const SparsePanel *b = work->b;
    const int64_t bytes = elements[offload->engine.type].bytes;
    memset(columns, 0, sizeof *columns * (size_t)work->scope.count[COLUMNS]);
    for (int64_t t = offload->slab.begin; t < offload->slab.end; t++) {
        for (int i = b->starts[t]; i < b->starts[t + 1]; i++) {
            const int column = b->blocks[i].column;
            columns[column].blocks++;
            columns[column].bytes += bytes * work->k_blocks[t].size * work->columns[column].size;
        }
    }
}

/* A row has at most one product for each block of the strip, so any row fits a batch. As on the
 * CPU, each block of A must meet a few of the strip's, or walking A costs too much. */
static int64_t end_of_strip(const Offload *offload, const BlockCount *by_column, Range columns,
                            bool has_regions) {
    const StackEngine *engine = &offload->engine;
    const int64_t room = engine->rooms.elements[STORE_B] * elements[engine->type].bytes;
    const int64_t least_blocks = (int64_t)LEAST_PRODUCTS_PER_A * range_length(offload->slab);
    BlockCount strip = {0};
    int64_t end = columns.begin;
    for (; end < columns.end && (has_regions || strip.bytes < engine->settings.strip_bytes ||
                                 strip.blocks < least_blocks);
         end++) {
        strip.blocks += by_column[end].blocks;
        strip.bytes += by_column[end].bytes;
        if (strip.bytes > room || strip.blocks > engine->rooms.products) {
            break;
        }
    }
    return end;
}

static void multiply_strip(Offload *offload, Range rows, Range strip, int edge) {
    Work *work = offload->work;
    work_enter_tile(work, offload->slab, strip);
    offload_upload(offload, INPUT_B, offload->slab, strip);
    if (edge == 0) {
        offload_stacks(offload, rows);
        return;
    }
    for (EvenParts parts = work_parts(work, ROWS, rows);
         offload_is_well(offload) && work_next_part(work, &parts, edge);) {
        if (offload_region(offload, parts.part, strip)) {
            offload_stacks(offload, parts.part);
        }
    }
}

void offload_tiles(Offload *offload, int edge) {
    Work *work = offload->work;
    const int *counts = work->scope.count;
    BlockCount *by_column = offload_list(offload, BY_COLUMN, counts[COLUMNS], sizeof *by_column);
    for (offload->slab = (Range){0, 0};
         by_column && offload->slab.end < counts[SUMMED] && offload_is_well(offload);) {
        offload->slab = next_slab(offload, edge, offload->slab.end);
        count_columns(offload, by_column);
        work_enter_tile(work, work_all(work, SUMMED),
                        (Range){0, 0}); /* no products outside the slab */
        for (Range rows = {0, 0}; rows.end < counts[ROWS] && offload_is_well(offload);) {
            rows = next_rows(offload, rows.end);
            offload_upload(offload, INPUT_A, rows, offload->slab);
            for (EvenParts strips = work_parts(work, COLUMNS, work_all(work, COLUMNS));
                 offload_is_well(offload) &&
                 work_next_part(work, &strips, edge > 0 ? edge : INT32_MAX);) {
                strips.part.end = end_of_strip(offload, by_column, strips.part, edge > 0);
                multiply_strip(offload, rows, strips.part, edge);
            }
        }
    }
}
