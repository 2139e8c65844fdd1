#include "sparse/local/finder.h"

#include "sparse/local/symbolic.h"

#include <string.h>

int64_t finder_most_products(const Work *work, Range a) {
    int64_t products = 0;
    for (int64_t place = a.begin; place < a.end; place++) {
        const KBlock *k_block = &work->k_blocks[work->a->blocks[place].column];
        products += k_block->is_in_region ? 0 : k_block->end - k_block->begin;
    }
    return products;
}

/* Each block of A leads to a block of k, and that to a place in B's panel, which the last stack has
 * pushed out of cache. The coming blocks of A may be the next row's. GCC deletes the calls to a
 * function that only prefetches, unless it is inlined first. */
static inline __attribute__((always_inline)) void request_rows_of_b(const Work *work, int a,
                                                                    int last) {
    const Block *blocks = work->a->blocks;
    __builtin_prefetch(&work->k_blocks[blocks[smaller(a + 2L * ROWS_OF_B_AHEAD, last)].column]);
    const KBlock *k_block = &work->k_blocks[blocks[smaller(a + ROWS_OF_B_AHEAD, last)].column];
    const int64_t count = smaller(k_block->end - k_block->begin + 1, PREFETCHED_OF_B);
    request_bytes(work->b->blocks + k_block->begin, count * (int64_t)sizeof(Block));
}

static int list_pairs(const Work *work, RowRest *rest, FoundPairs *found) {
    const Block *a_blocks = work->a->blocks;
    BlockPair *restrict pair = found->lists.pairs;
    const BlockPair *full = pair + found->room - MASK_BITS;
    const int64_t end = rest->a.end;
    const int last = panel_blocks(work->a) - 1;
    const int64_t row_bytes =
        (int64_t)work->rows[rest->row].size * elements[work->product->type].bytes;
    uint16_t *sizes = found->sizes;
    sizes[MOST_KINDS - 1] = 0;
    for (; rest->a.begin < end; rest->a.begin++, rest->b = 0) {
        const int a = (int)rest->a.begin;
        if (!work->may_drop) { /* or else few of those blocks might be used */
            request_rows_of_b(work, a, last);
        }
        const KBlock k_block = work->k_blocks[a_blocks[a].column];
        if (k_block.is_in_region || k_block.begin == k_block.end) {
            continue;
        }
        if (k_block.kind == MOST_KINDS - 1 && rest->is_flat && sizes[k_block.kind] > 0 &&
            sizes[k_block.kind] != k_block.size) {
            break;
        }
        sizes[k_block.kind] = k_block.size;
        const BlockPair *first = pair;
        MaskWalk walk = masks_start(work, rest->row, a);
        walk.next = (int)larger(walk.next, rest->b);
        while (pair <= full && masks_next(work, &walk)) {
            for (uint64_t mask = walk.mask; mask;) {
                *pair++ = (BlockPair){a, walk.first + bits_pop(&mask), k_block.kind};
            }
        }
        if (pair > first) {
            request_bytes(a_blocks[a].values,
                          smaller(k_block.size * row_bytes + BLOCK_ALIGNMENT, PREFETCHED_OF_A));
        }
        if (walk.next < walk.end) {
            rest->b = walk.next;
            break;
        }
    }
    return (int)(pair - found->lists.pairs);
}

/* The keys have a loop of their own, in which no branch waits for B's blocks. */
bool finder_list(const Work *work, const ThreadLists *scratch, RowRest *rest, FoundPairs *found) {
    const Block *b_blocks = work->b->blocks;
    const int kind_bits = work->kind_bits;
    int *restrict cursors = scratch->cursors;
    int *restrict key = found->lists.keys;
    found->pairs = list_pairs(work, rest, found);
    for (BlockPair *pair = found->lists.pairs, *end = pair + found->pairs; pair < end; pair++) {
        const int own = pair->key + (b_blocks[pair->b].column << kind_bits);
        pair->key = *key = own;
        key += cursors[own]++ == 0;
    }
    found->keys = (int)(key - found->lists.keys);
    return found->pairs > 0;
}

static void sort_keys(const ThreadLists *scratch, int *keys, int count) {
    if (count <= FEW_KEYS) {
        for (int sorted = 1; sorted < count; sorted++) {
            const int key = keys[sorted];
            int place = sorted;
            for (; place > 0 && keys[place - 1] > key; place--) {
                keys[place] = keys[place - 1];
            }
            keys[place] = key;
        }
        return;
    }
    int least = keys[0];
    int most = keys[0];
    for (int i = 0; i < count; i++) {
        bits_set(scratch->marks, (uint64_t)keys[i]);
        least = keys[i] < least ? keys[i] : least;
        most = keys[i] > most ? keys[i] : most;
    }
    /* Keys share so few words of the summary that each would wait for the one before. So where
     * they lie close, all words of marks between them count as used. */
    const bool lie_close = (most - least) / 64 < 2L * count;
    for (int top = least / 4096; lie_close && top <= most / 4096; top++) {
        scratch->summary[top] =
            lowest_bits(most / 64 + 1 - top * 64) & ~lowest_bits(least / 64 - top * 64);
    }
    for (int i = 0; !lie_close && i < count; i++) {
        bits_set(scratch->summary, (uint64_t)keys[i] / 64);
    }
    scratch_list_marks(scratch, keys, count, least);
}

/* Returns how many they are. */
static int list_columns(const int *keys, int count, int kind_bits, int *restrict reached) {
    if (kind_bits == 0) {
        memcpy(reached, keys, sizeof(int) * (size_t)count);
        return count;
    }
    int columns = 0;
    for (int i = 0, last = -1; i < count; last = keys[i++] >> kind_bits) {
        reached[columns] = keys[i] >> kind_bits;
        columns += keys[i] >> kind_bits != last;
    }
    return columns;
}

void finder_make_runs(Work *work, const ThreadLists *scratch, int row, FoundPairs *found,
                      int first) {
    const int *keys = found->lists.keys;
    const int count = found->keys;
    const int kind_bits = work->kind_bits;
    sort_keys(scratch, found->lists.keys, count);
    symbolic_find_blocks(work, scratch, row,
                         list_columns(keys, count, kind_bits, scratch->reached));
    PairRun *restrict run = found->lists.runs;
    int *restrict cursors = scratch->cursors;
    ShapeCounts *counts = work_counts(work, scratch->thread, row, 0);
    const int kinds = work->product->summed->kinds.count;
    const bool may_drop = work->may_drop;
    Block *const *blocks = scratch->blocks;
    int next = first;
    int end = first + found->pairs;
    for (int i = 0, number = -1, last = -1; i < count; last = keys[i++] >> kind_bits) {
        const int column = keys[i] >> kind_bits;
        const int kind = keys[i] - (column << kind_bits);
        const int pairs = cursors[keys[i]];
        number += column != last;
        if (may_drop) {
            counts[work->columns[column].kind * kinds + kind].filtered -= pairs;
        }
        if (blocks[number]) {
            *run++ =
                (PairRun){blocks[number], next, pairs, column, found->sizes[kind], (uint16_t)kind};
            cursors[keys[i]] = next;
            next += pairs;
        } else {
            cursors[keys[i]] = end -= pairs;
        }
    }
    found->runs = (int)(run - found->lists.runs);
}

void finder_finish(const ThreadLists *scratch, const FoundPairs *found) {
    for (int i = 0; i < found->keys; i++) {
        scratch->cursors[found->lists.keys[i]] = 0;
    }
}
