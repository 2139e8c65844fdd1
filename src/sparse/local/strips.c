#include "sparse/local/strips.h"

#include "sparse/local/offload.h"
#include "sparse/local/stacks.h"

#include <string.h>

enum {
    /* A strip of B should stay in cache beside a row of A. But each block of A must meet a few of
     * its blocks, or walking through A costs more than the cache saves. Thin matrices therefore get
     * wider strips, and one that stays in no cache may as well be all of B. */
    LEAST_BLOCKS_PER_K_BLOCK = 6,
    /* Longer blocks are read as fast from wherever they lie. */
    LARGEST_PACKED_BLOCK = 2048,
};

static int64_t block_bytes(const Work *work, int k_block, int column) {
    return aligned_block_bytes((int64_t)work->k_blocks[k_block].size * work->columns[column].size *
                               elements[work->product->c->type].bytes);
}

static void describe_step(Work *work) {
    const Product *product = work->product;
    const Scope *scope = &work->scope;
    const Blocking *columns = product->blockings[COLUMNS];
    const Blocking *summed = product->blockings[SUMMED];
    const int *members = product->classes.members + product->classes.starts[scope->fine_class];
    const Panel *b = work->b;
    for (int j = 0; j < scope->count[COLUMNS]; j++) {
        const int global = columns->own[scope->first[COLUMNS] + j];
        work->columns[j] = (Column){
            .size = columns->sizes[global], .global = global, .kind = columns->kind_of[global]};
    }
    for (int t = 0; t < scope->summed_count; t++) {
        const int global = members[scope->first_summed + t];
        work->k_blocks[t] = (KBlock){summed->sizes[global], summed->kind_of[global], false,
                                     b->starts[t], b->starts[t]};
        for (int i = b->starts[t]; i < b->starts[t + 1]; i++) {
            work->columns[b->blocks[i].column].blocks++;
            work->columns[b->blocks[i].column].bytes += block_bytes(work, t, b->blocks[i].column);
        }
    }
    work->b_fill = (double)b->starts[b->row_count] / b->row_count / scope->count[COLUMNS];
}

static void enter_strip(Work *work, int64_t end_column) {
    work_enter_strip(work, (Range){0, work->scope.summed_count}, end_column);
}

/* By columns, since a group of products goes down one. The columns' bytes turn into offsets. */
static void pack_strip(Work *work, Range strip) {
    weft_event event = meter_start(WEFT_EVENT_COPY);
    int64_t offset = 0;
    for (Column *column = work->columns + strip.begin; column < work->columns + strip.end;
         column++) {
        const int64_t bytes = column->bytes;
        column->bytes = offset;
        offset += bytes;
    }
    for (int t = 0; t < work->scope.summed_count; t++) {
        for (Block *block = work->b->blocks + work->k_blocks[t].begin;
             block < work->b->blocks + work->k_blocks[t].end; block++) {
            const int64_t bytes = block_bytes(work, t, block->column);
            block->values = memcpy(work->strip + work->columns[block->column].bytes, block->values,
                                   (size_t)bytes);
            work->columns[block->column].bytes += bytes;
        }
    }
    meter_stop(&work->product->context->meter, &event);
}

static void multiply_by_stacks(Work *work) {
    const Hardware *hardware = &work->product->context->hardware;
    const int64_t least_blocks = (int64_t)LEAST_BLOCKS_PER_K_BLOCK * work->scope.summed_count;
    for (Range strip = {0, 0}; strip.end < work->scope.count[COLUMNS]; strip.begin = strip.end) {
        int64_t bytes = 0;
        int64_t blocks = 0;
        for (; strip.end < work->scope.count[COLUMNS] &&
               (bytes < hardware_cached_bytes(hardware) || blocks < least_blocks ||
                bytes > hardware_uncached_bytes(hardware));
             strip.end++) {
            bytes += work->columns[strip.end].bytes;
            blocks += work->columns[strip.end].blocks;
        }
        enter_strip(work, strip.end);
        if (bytes <= work->strip_room && bytes <= blocks * LARGEST_PACKED_BLOCK) {
            pack_strip(work, strip);
        }
        stacks_multiply(work, (Range){0, work->scope.count[ROWS]});
    }
}

static Range next_piece(const Work *work, int d, int64_t begin, int edge, int64_t *left) {
    const Range rest = {begin, work->scope.count[d]};
    const Range piece = {begin, work_even_piece(work, d, rest, edge, *left)};
    *left -= work_total_size(work, d, piece);
    return piece;
}

static int64_t total_size(const Work *work, int d) {
    return work_total_size(work, d, (Range){0, work->scope.count[d]});
}

static void multiply_by_regions(Work *work, Regions *regions, int edge) {
    int64_t columns_left = total_size(work, COLUMNS);
    for (Range strip = {0, 0}; strip.end < work->scope.count[COLUMNS];) {
        strip = next_piece(work, COLUMNS, strip.end, edge, &columns_left);
        enter_strip(work, strip.end);
        int64_t rows_left = total_size(work, ROWS);
        for (Range band = {0, 0}; band.end < work->scope.count[ROWS];) {
            band = next_piece(work, ROWS, band.end, edge, &rows_left);
            if (regions_multiply(regions, work, band, strip)) {
                stacks_multiply(work, band);
            }
        }
    }
}

void strips_multiply(Work *work, Regions *regions, const SparseStep *step, const Panel *a,
                     Panel *b) {
    if (a->starts[a->row_count] == 0 || b->starts[b->row_count] == 0 || work->is_out_of_memory) {
        return;
    }
    work->scope = scope_of(work->product, step);
    work->a = a;
    work->b = b;
    describe_step(work);
    if (offload_step(work, regions)) {
        return;
    }
    const int edge = regions_choose_edge(regions, work);
    if (edge > 0) {
        multiply_by_regions(work, regions, edge);
    } else {
        multiply_by_stacks(work);
    }
}
