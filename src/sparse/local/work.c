#include "sparse/local/work.h"

#include <string.h>

static void *bump_take_zeroed(Bump *bump, int64_t count, int64_t size) {
    void *start = bump_take(bump, count, size);
    return start ? memset(start, 0, (size_t)(count * size)) : NULL;
}

void work_lay_out(Work *work, Bump *bump, int most_columns, int most_k_blocks) {
    work->strip = bump_take(bump, work->strip_room, 1);
    work->k_blocks = bump_take(bump, most_k_blocks, sizeof(KBlock));
    work->columns = bump_take(bump, most_columns, sizeof(Column));
    work->scratches = bump_take(bump, work->threads, sizeof(Scratch));
    for (int thread = 0; thread < work->threads; thread++) {
        Scratch scratch = {.thread = thread};
        scratch.found = bump_take(bump, work->batch, sizeof(Found));
        scratch.products = bump_take(bump, work->batch, sizeof(BlockProduct));
        scratch.groups = bump_take(bump, work->batch, sizeof(ProductGroup));
        scratch.lookups = bump_take(bump, work->batch, sizeof(Lookup));
        scratch.columns = bump_take(bump, work->batch, sizeof(int));
        scratch.order = bump_take(bump, work->batch, sizeof(int));
        scratch.counts = bump_take_zeroed(bump, most_columns, sizeof(int));
        scratch.marks = bump_take_zeroed(bump, divide_up(most_columns, 64), sizeof(uint64_t));
        scratch.summary = bump_take_zeroed(bump, divide_up(most_columns, 4096), sizeof(uint64_t));
        if (work->scratches) {
            work->scratches[thread] = scratch;
        }
    }
}

/* Gives the number of the lowest bit that is set, and clears it. */
static int pop_bit(uint64_t *bits) {
    const int bit = __builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return bit;
}

int work_insert_marked(Work *work, Scratch *scratch, int row) {
    int count = 0;
    for (int top = 0; top * 4096L < work->scope.count[COLUMNS]; top++) {
        while (scratch->summary[top]) {
            const int word = top * 64 + pop_bit(&scratch->summary[top]);
            while (scratch->marks[word]) {
                const int column = word * 64 + pop_bit(&scratch->marks[word]);
                scratch->columns[count] = column;
                scratch->lookups[count].column = work->columns[column].global;
                scratch->lookups[count++].columns = work->columns[column].size;
            }
        }
    }
    const Product *product = work->product;
    if (!sparse_find_or_insert(product->c, work->scope.first[ROWS] + row, scratch->lookups, count,
                               !product->retains_sparsity)) {
#pragma omp atomic write
        work->is_out_of_memory = true;
        for (int i = 0; i < count; i++) {
            scratch->lookups[i].block = NULL;
        }
    }
    return count;
}

int64_t work_total_size(const Work *work, int d, Range range) {
    int64_t total = 0;
    for (int64_t index = range.begin; index < range.end; index++) {
        total += work_size(work, d, index);
    }
    return total;
}

int64_t work_even_piece(const Work *work, int d, Range range, int edge, int64_t left) {
    const int64_t even = divide_up(left, larger(divide_up(left, edge * 15L / 16), 1));
    int64_t length = work_size(work, d, range.begin);
    int64_t end = range.begin + 1;
    for (; end < range.end && end - range.begin < work->batch && length < even &&
           length + work_size(work, d, end) <= edge;
         end++) {
        length += work_size(work, d, end);
    }
    return end;
}

void work_enter_strip(Work *work, Range k_blocks, int64_t end_column) {
    const Panel *b = work->b;
    for (int64_t t = k_blocks.begin; t < k_blocks.end; t++) {
        KBlock *k_block = &work->k_blocks[t];
        k_block->begin = k_block->end;
        k_block->end +=
            blocks_find(b->blocks + k_block->begin, b->starts[t + 1] - k_block->begin, end_column);
    }
}
