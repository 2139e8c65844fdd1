/* A row's products are listed block of A by block of A, sorted by column and cut into runs. Nothing
 * is as long as a row of C could be, so a thin row costs no more than its products. */
#include "sparse/local/finder.h"

#include "sparse/local/symbolic.h"

#include <string.h>

/* Each block of A leads to a place in B's panel that the last stack has pushed out of cache. */
static inline int64_t products_of(const Work *work, int64_t a) {
    enum { BLOCKS_PER_LINE = CACHE_LINE / sizeof(Block) };
    const KBlock *k_block = &work->k_blocks[work->a->blocks[a].column];
    const int count = k_block->is_in_region ? 0 : k_block->end - k_block->begin;
    const Block *b = work->b->blocks + k_block->begin;
    for (int done = 0; done < count && done < PREFETCHED_OF_B; done += 4 * BLOCKS_PER_LINE) {
        for (int line = 0; line < 4; line++) {
            __builtin_prefetch(b + done + (int64_t)line * BLOCKS_PER_LINE);
        }
    }
    return count;
}

int64_t finder_most_products(const Work *work, Range a) {
    int64_t products = 0;
    for (int64_t place = a.begin; place < a.end; place++) {
        products += products_of(work, place);
    }
    return products;
}

/* A retained pattern that is short beside a row of B is searched for in that row. Dropped products
 * must be counted, so only if there are none can any be passed over. */
static bool may_follow_c(const Work *work, const RowPart *part, const KBlock *k_block) {
    const SparseProduct *product = work->product;
    const RowOfStep *row = &work->rows[part->row];
    if (!product->retains_sparsity ||
        work->c->rows[row->local].count >= (k_block->end - k_block->begin) / SEARCH_RATIO) {
        return false;
    }
    const float norm =
        exact_norm(product, &work->a->blocks[part->a.begin], row->size, k_block->size);
    return !filter_drops(filter_for(product, norm, row->threshold), k_block->least_norm);
}

/* The first place from `b` on whose column is not before the next that the row of C has. */
static int next_in_c(const Work *work, int row, int b, int end) {
    const BlockRow *list = &work->c->rows[work->rows[row].local];
    const Block *blocks = work->b->blocks;
    const int next = blocks_find(list->blocks, list->count, work->columns[blocks[b].column].global);
    while (b < end && next < list->count) {
        const int middle = b + (end - b) / 2;
        const bool is_before =
            work->columns[blocks[middle].column].global < list->blocks[next].column;
        b = is_before ? middle + 1 : b;
        end = is_before ? end : middle;
    }
    return end;
}

/* For one block of A that meets more than a batch: the next piece of its row of B, or 0. */
static int next_piece(const Work *work, RowPart *part) {
    const KBlock *k_block = &work->k_blocks[work->a->blocks[part->a.begin].column];
    int b = k_block->begin + part->b_skip + part->b_most;
    const bool follows_c = b < k_block->end && may_follow_c(work, part, k_block);
    b = follows_c ? next_in_c(work, part->row, b, k_block->end) : b;
    part->b_skip = b - k_block->begin;
    return part->b_most = (int)smaller(k_block->end - b, follows_c ? 1 : work->batch);
}

int finder_next_part(const Work *work, RowPart *part, int64_t a_end) {
    int products = part->b_most < INT32_MAX ? next_piece(work, part) : 0;
    while (products == 0 && part->a.end < a_end) {
        *part = whole_part(part->row, (Range){part->a.end, part->a.end});
        for (int64_t more = 0; part->a.end < a_end &&
                               products + (more = products_of(work, part->a.end)) <= work->batch;
             part->a.end++) {
            products += (int)more;
        }
        if (part->a.begin == part->a.end) {
            *part = (RowPart){part->row, {part->a.begin, part->a.begin + 1}, 0, 0};
            products = next_piece(work, part);
        }
    }
    return products;
}

/* The places in B's panel that a block of k has in a part. */
static inline Range part_in_b(const RowPart *part, const KBlock *k_block) {
    const int64_t begin = k_block->begin + part->b_skip;
    return (Range){begin,
                   k_block->is_in_region ? begin : smaller(begin + part->b_most, k_block->end)};
}

/* Appends the products that pass the filter to the list for their kind of k, of which `kind_mask`
 * leaves all or one. */
static void list_pairs(const Work *work, const ThreadLists *scratch, RowPart part, int kind_mask,
                       BlockPair **ends) {
    Block *const b_blocks = work->b->blocks;
    for (int place = (int)part.a.begin; place < part.a.end; place++) {
        Block *a = &work->a->blocks[place];
        const KBlock k_block = work->k_blocks[a->column];
        BlockPair *restrict next = ends[k_block.kind & kind_mask];
        const Range places = part_in_b(&part, &k_block);
        BlockFilter filter = filter_for(work->product, a->norm, work->rows[part.row].threshold);
        int b = (int)places.begin;
        for (const bool all_pass =
                 !work->product->computes_half && !filter_drops(filter, k_block.least_norm);
             all_pass && b < places.end; b++) {
            *next++ = (BlockPair){place, b, b_blocks[b].column, k_block.size, k_block.kind};
        }
        for (; b < places.end; b++) {
            const int column = b_blocks[b].column;
            if (!work_computes(work, part.row, column)) {
                continue;
            }
            if (filter_drops_blocks(work, &filter, part.row, a, &b_blocks[b])) {
                work_counts(work, scratch, part.row, work->columns[column].kind)[k_block.kind]
                    .filtered++;
            } else {
                *next++ = (BlockPair){place, b, column, k_block.size, k_block.kind};
            }
        }
        ends[k_block.kind & kind_mask] = next;
    }
}

/* ---- Sorting by column, in which products keep their order within one ---- */

static void sort_by_insertion(BlockPair *pairs, int count) {
    for (int sorted = 1; sorted < count; sorted++) {
        const BlockPair pair = pairs[sorted];
        int place = sorted;
        for (; place > 0 && pairs[place - 1].column > pair.column; place--) {
            pairs[place] = pairs[place - 1];
        }
        pairs[place] = pair;
    }
}

static void sort_by_digit(const BlockPair *restrict pairs, BlockPair *restrict sorted, int count,
                          int first_column, int shift, int bits) {
    int starts[1 << WIDEST_DIGIT];
    const int mask = (1 << bits) - 1;
    memset(starts, 0, sizeof(int) << bits);
    for (int i = 0; i < count; i++) {
        starts[(pairs[i].column - first_column) >> shift & mask]++;
    }
    for (int digit = 0, start = 0; digit <= mask; digit++) {
        const int next = start + starts[digit];
        starts[digit] = start;
        start = next;
    }
    for (int i = 0; i < count; i++) {
        sorted[starts[(pairs[i].column - first_column) >> shift & mask]++] = pairs[i];
    }
}

static int bits_for(int64_t value) {
    return 64 - __builtin_clzll((uint64_t)value | 1);
}

/* A digit has about as many values as there are pairs. */
static void sort_pairs(PairList *list, int count, Range columns) {
    if (count <= FEW_PAIRS) {
        sort_by_insertion(list->pairs, count);
        return;
    }
    const int bits = bits_for(columns.end - 1 - columns.begin);
    const int widest = (int)smaller(bits_for(count) + 1, WIDEST_DIGIT);
    const int digits = (bits + widest - 1) / widest;
    const int each = (bits + digits - 1) / digits;
    for (int shift = 0; shift < bits; shift += each) {
        sort_by_digit(list->pairs, list->spare, count, (int)columns.begin, shift, each);
        *list = (PairList){list->spare, list->pairs};
    }
}

/* Lists the columns in `reached`, and returns how many they are. Whether a pair starts a run is as
 * good as random, so that is computed and not branched on. */
static int cut_into_runs(FoundPairs *found, int count, int *restrict reached) {
    const BlockPair *pairs = found->list.pairs;
    PairRun *restrict runs = found->runs;
    int run_count = 0;
    int last = -1;
    for (int i = 0, column = -1, k = 0; i < count; i++) {
        const bool is_new_column = pairs[i].column != column;
        last += is_new_column;
        runs[run_count] = (PairRun){i, last};
        run_count += is_new_column | (pairs[i].k != k);
        reached[last] = column = pairs[i].column;
        k = pairs[i].k;
    }
    runs[found->count = run_count].first = count;
    return last + 1;
}

void finder_find(Work *work, const ThreadLists *scratch, const RowPart *part, FoundPairs *found) {
    int64_t products = 0;
    const int all_kinds = work->product->summed->kinds.count;
    int by_kind[MOST_KINDS];
    by_kind[0] = 0;
    for (int kind = 1; kind < all_kinds; kind++) {
        by_kind[kind] = 0;
    }
    Range columns = {INT32_MAX, 0};
    for (int64_t a = part->a.begin; a < part->a.end; a++) {
        const KBlock *k_block = &work->k_blocks[work->a->blocks[a].column];
        const Range places = part_in_b(part, k_block);
        if (places.begin < places.end) {
            products += range_length(places);
            by_kind[k_block->kind] += (int)range_length(places);
            columns.begin = smaller(columns.begin, work->b->blocks[places.begin].column);
            columns.end = larger(columns.end, work->b->blocks[places.end - 1].column + 1);
        }
    }
    /* Where blocks of C have several products, those of one kind of k should form a run. Else mixed
     * blocks take 1.5 times as long. */
    const int kinds = products > range_length(columns) ? all_kinds : 1;
    BlockPair *pairs = found->list.pairs;
    BlockPair *ends[MOST_KINDS]; /* the filter leaves gaps between the lists, which are closed */
    ends[0] = pairs;
    for (int kind = 1; kind < kinds; kind++) {
        ends[kind] = ends[kind - 1] + by_kind[kind - 1];
    }
    list_pairs(work, scratch, *part, kinds > 1 ? -1 : 0, ends);
    int count = (int)(ends[0] - pairs);
    for (int kind = 1, start = by_kind[0]; kind < kinds; start += by_kind[kind++]) {
        const int kept = (int)(ends[kind] - pairs) - start;
        memmove(pairs + count, pairs + start, sizeof *pairs * (size_t)(count < start ? kept : 0));
        count += kept;
    }
    sort_pairs(&found->list, count, columns);
    symbolic_find_blocks(work, scratch, part->row, cut_into_runs(found, count, scratch->reached));
}
