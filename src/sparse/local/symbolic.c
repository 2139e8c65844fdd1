#include "sparse/local/symbolic.h"

#include <omp.h>

/* `globals` may be the scratch's `reached`. False if memory ran out. */
static bool make_blocks(Work *work, const ThreadLists *scratch, int row, int count, int *globals,
                        Block **found, bool has_values) {
    for (int i = 0; i < count; i++) {
        globals[i] = work->columns[scratch->reached[i]].global;
    }
    weft_sparse *c = work->c;
    const int local = work->rows[row].local;
    if (work->product->retains_sparsity) {
        row_locate(&c->rows[local], globals, count, found);
        return true;
    }
    Range places;
    if (sparse_find_or_insert(c, local, globals, count, found, &places) &&
        (!has_values || sparse_allocate_blocks(c, scratch->thread, local, places))) {
        return true;
    }
    __atomic_store_n(&work->has_failed, true, __ATOMIC_RELAXED);
    return false;
}

void symbolic_find_blocks(Work *work, const ThreadLists *scratch, int row, int count) {
    if (count > 0 &&
        !make_blocks(work, scratch, row, count, scratch->globals, scratch->blocks, true)) {
        for (int i = 0; i < count; i++) {
            scratch->blocks[i] = NULL;
        }
    }
}

void scratch_list_marks(const ThreadLists *scratch, int count, int least) {
    for (int top = least / 4096, done = 0; done < count; top++) {
        for (uint64_t words = scratch->summary[top]; words;) {
            const int word = top * 64 + bits_pop(&words);
            for (uint64_t bits = scratch->marks[word]; bits;) {
                scratch->reached[done++] = word * 64 + bits_pop(&bits);
            }
            scratch->marks[word] = 0;
        }
        scratch->summary[top] = 0;
    }
}

/* Lists the columns that a row reaches, and returns how many they are. A column that is marked
 * needs no test, and a row that is full no further look. */
static int reach_columns(const Work *work, const ThreadLists *scratch, int index) {
    const int all = work->scope.count[COLUMNS];
    int count = 0;
    int least = all;
    for (Block *a = work->a->blocks + work->a->starts[index];
         a < work->a->blocks + work->a->starts[index + 1] && count < all; a++) {
        const KBlock k_block = work->k_blocks[a->column];
        BlockFilter filter = filter_for(work->product, a->norm, work->rows[index].threshold);
        for (Block *b = work->b->blocks + k_block.begin; b < work->b->blocks + k_block.end; b++) {
            if (!bits_test(scratch->marks, (uint64_t)b->column) &&
                work_computes(work, index, b->column) &&
                !filter_drops_blocks(work, &filter, index, a, b)) {
                count += scratch_mark(scratch, b->column);
                least = b->column < least ? b->column : least;
            }
        }
    }
    scratch_list_marks(scratch, count, least);
    return count;
}

static bool has_more_products(const Work *work, int row, int64_t least_products) {
    const SparsePanel *a = work->a;
    for (int place = a->starts[row]; place < a->starts[row + 1] && least_products >= 0; place++) {
        const KBlock *k_block = &work->k_blocks[a->blocks[place].column];
        least_products -= k_block->end - k_block->begin;
    }
    return least_products < 0;
}

void symbolic_rows(Work *work, int64_t least_products, bool has_values) {
    weft_event event = meter_start(WEFT_EVENT_COPY);
#pragma omp parallel for num_threads(work->team) schedule(guided)
    for (int row = 0; row < work->scope.count[ROWS]; row++) {
        const ThreadLists *scratch = &work->scratches[omp_get_thread_num()];
        const int count =
            has_more_products(work, row, least_products) ? reach_columns(work, scratch, row) : 0;
        if (count > 0) {
            make_blocks(work, scratch, row, count, scratch->reached, NULL, has_values);
        }
    }
    meter_stop(&work->product->context->meter, &event);
}
