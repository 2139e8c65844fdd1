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

/* How many bits a word has is as good as random, so they are taken three to a branch. */
void scratch_list_marks(const ThreadLists *scratch, int *list, int count, int least) {
    for (int top = least / 4096, done = 0; done < count; top++) {
        for (uint64_t words = scratch->summary[top]; words;) {
            const int word = top * 64 + bits_pop(&words);
            uint64_t bits = scratch->marks[word];
            do {
                for (int i = 0; i < 3; i++, bits &= bits - 1) {
                    list[done] = word * 64 + __builtin_ctzll(bits | (uint64_t)1 << 63);
                    done += bits != 0;
                }
            } while (bits);
            scratch->marks[word] = 0;
        }
        scratch->summary[top] = 0;
    }
}

static int count_computed(const Work *work, int row) {
    int count = work->product->computes_half ? 0 : (int)range_length(work->tile);
    for (int64_t j = work->tile.begin; work->product->computes_half && j < work->tile.end; j++) {
        count += product_computes(work->product, work->rows[row].global, work->columns[j].global);
    }
    return count;
}

/* A row that is full needs no further look. */
int symbolic_reach(const Work *work, const ThreadLists *scratch, int row, bool is_region) {
    int all = (int)range_length(work->tile);
    int count = 0;
    int least = (int)work->tile.end;
    bool is_counted = false;
    for (int a = work->a->starts[row]; a < work->a->starts[row + 1] && count < all; a++) {
        if (work->k_blocks[work->a->blocks[a].column].is_in_region != is_region) {
            continue;
        }
        for (MaskWalk walk = masks_start(work, row, a); masks_next(work, &walk);) {
            for (uint64_t mask = walk.mask; mask;) {
                const int column = work->b->blocks[walk.first + bits_pop(&mask)].column;
                count += scratch_mark(scratch, column);
                least = column < least ? column : least;
            }
        }
        if (!is_counted && count > all / 4) {
            all = count_computed(work, row);
            is_counted = true;
        }
    }
    scratch_list_marks(scratch, scratch->reached, count, least);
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
        const int count = has_more_products(work, row, least_products)
                              ? symbolic_reach(work, scratch, row, false)
                              : 0;
        if (count > 0) {
            make_blocks(work, scratch, row, count, scratch->reached, NULL, has_values);
        }
    }
    meter_stop(&work->product->context->meter, &event);
}
