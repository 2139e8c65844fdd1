#include "sparse/local/work.h"

#include <string.h>

static void *bump_take_zeroed(Bump *bump, int64_t count, int64_t size) {
    void *start = bump_take(bump, count, size);
    return start ? memset(start, 0, (size_t)(count * size)) : NULL;
}

static ThreadLists scratch_lay_out(const Work *work, Bump *bump, int thread, int64_t columns) {
    const int64_t batch = work->batch;
    const int64_t keys = columns << work->kind_bits;
    ThreadLists scratch = {.thread = thread};
    scratch.marks = bump_take_zeroed(bump, bits_words(keys), sizeof(uint64_t));
    scratch.summary = bump_take_zeroed(bump, bits_words(bits_words(keys)), sizeof(uint64_t));
    scratch.cursors = bump_take_zeroed(bump, keys, sizeof(int));
    scratch.reached = bump_take(bump, columns + 1, sizeof(int));
    scratch.globals = bump_take(bump, batch, sizeof(int));
    scratch.blocks = bump_take(bump, batch, sizeof(Block *));
    scratch.pairs.pairs = bump_take(bump, batch, sizeof(BlockPair));
    scratch.pairs.keys = bump_take(bump, batch + 1, sizeof(int));
    scratch.pairs.runs = bump_take(bump, batch, sizeof(PairRun));
    scratch.products = bump_take(bump, batch + PRODUCTS_AHEAD, sizeof(BlockProduct));
    scratch.groups = bump_take(bump, batch, sizeof(ProductGroup));
    return scratch;
}

void work_lay_out(Work *work, const SparseSchedule *schedule, Bump *bump, const int64_t widest[3]) {
    const int threads = schedule->survey->census.threads;
    *work = (Work){schedule->product, schedule, schedule->c, .batch = schedule->plan.buffers.batch,
                   .tables = work->tables};
    while (1 << work->kind_bits < work->product->summed->kinds.count) {
        work->kind_bits++;
    }
    work->rows = bump_take(bump, widest[ROWS], sizeof(RowOfStep));
    work->columns = bump_take(bump, widest[COLUMNS], sizeof(ColumnOfStep));
    work->k_blocks = bump_take(bump, widest[SUMMED], sizeof(KBlock));
    work->sweeps = bump_take(bump, widest[SUMMED], sizeof(KSweep));
    work->scratches = bump_take(bump, threads, sizeof(ThreadLists));
    for (int thread = 0; thread < threads; thread++) {
        const ThreadLists scratch = scratch_lay_out(work, bump, thread, widest[COLUMNS]);
        if (work->scratches) {
            work->scratches[thread] = scratch;
        }
    }
}

/* A row with n blocks allows each product an error of eps / n, so that a block of C is off by less
 * than eps. */
static float threshold_of(const Work *work, int row) {
    const SparseProduct *product = work->product;
    const Survey *survey = work->schedule->survey;
    if (!(product->filter_eps > 0)) {
        return 0;
    }
    const int blocks = survey->row_blocks[index_set_number(&survey->live[ROWS], row)];
    const float share = (float)product->filter_eps / (float)blocks;
    return share * share;
}

static void describe_lines(const Work *work, int d) {
    const Blocking *blocking = &work->c->blockings[d];
    const IndexSet *own = &work->schedule->own[d];
    int local = index_set_member(own, work->scope.first[d]);
    for (int line = 0; line < work->scope.count[d]; line++) {
        const int global = blocking->own[local];
        const uint16_t size = (uint16_t)blocking->sizes[global];
        if (d == ROWS) {
            work->rows[line] = (RowOfStep){local, global, threshold_of(work, global), size,
                                           blocking->kind_of[global]};
        } else {
            work->columns[line] = (ColumnOfStep){global, size, blocking->kind_of[global]};
        }
        local = (int)bits_next(own->words, local + 1, own->range);
    }
}

static void describe_k_blocks(const Work *work) {
    const Blocking *summed = work->product->summed;
    const int *members = work->scope.k_blocks;
    for (int t = 0; t < work->scope.count[SUMMED]; t++) {
        work->k_blocks[t] = (KBlock){.size = (uint16_t)summed->sizes[members[t]],
                                     .kind = summed->kind_of[members[t]]};
    }
}

static void count_products(Work *work) {
    const SparsePanel *a = work->a;
    const int *starts = work->b->starts;
    int64_t products = 0;
    int64_t longest = 0;
#pragma omp parallel for num_threads(work->team) reduction(+ : products) reduction(max : longest)
    for (int row = 0; row < a->row_count; row++) {
        int64_t in_row = 0;
        for (int place = a->starts[row]; place < a->starts[row + 1]; place++) {
            in_row += starts[a->blocks[place].column + 1] - starts[a->blocks[place].column];
        }
        products += in_row;
        longest = larger(longest, in_row);
    }
    work->products = products;
    work->longest_row = longest;
}

bool work_enter_step(Work *work, const SparseStep *step, SparsePanel *a, SparsePanel *b) {
    const weft_context *context = work->product->context;
    if (panel_blocks(a) == 0 || panel_blocks(b) == 0 || work->has_failed) {
        return false;
    }
    const Scope before = work->scope;
    work->scope = sparse_scope(work->schedule, step);
    work->ends_sums =
        work->schedule->plan.layers.count == 1 && sparse_step_ends_sums(work->schedule, step);
    work->a = a;
    work->b = b;
    for (int d = ROWS; d <= COLUMNS; d++) {
        if (work->scope.first[d] != before.first[d] || work->scope.count[d] != before.count[d]) {
            describe_lines(work, d);
        }
    }
    describe_k_blocks(work);
    work->team = team_for(context, threads_for_blocks(context, panel_blocks(a), 0));
    count_products(work);
    /* Each product reads a block of A and one of B. */
    const int64_t bytes = a->bytes / panel_blocks(a) + b->bytes / panel_blocks(b);
    work->team = team_for(context, threads_for_blocks(context, work->products,
                                                      saturating_product(work->products, bytes)));
    work_enter_tile(work, work_all(work, SUMMED), work_all(work, COLUMNS));
    return work->products > 0;
}

static void enter_share_of_tile(int share, int shares, const Work *work, Range k_blocks,
                                Range columns) {
    const Range own = share_of(range_length(k_blocks), share, shares);
    for (int64_t t = k_blocks.begin + own.begin; t < k_blocks.begin + own.end; t++) {
        KBlock *k_block = &work->k_blocks[t];
        const Range places = panel_row(work->b, t, columns);
        k_block->begin = (int)places.begin;
        k_block->end = (int)places.end;
        k_block->is_in_region = false;
    }
}

void work_enter_tile(Work *work, Range k_blocks, Range columns) {
    work->tile = columns;
    const weft_context *context = work->product->context;
    EACH_SHARE(context, threads_for_blocks(context, range_length(k_blocks), 0), enter_share_of_tile,
               work, k_blocks, columns);
}

int64_t work_total_size(const Work *work, int d, Range range) {
    int64_t total = 0;
    for (int64_t index = range.begin; index < range.end; index++) {
        total += work_size(work, d, index);
    }
    return total;
}

bool work_next_part(const Work *work, EvenParts *parts, int edge) {
    parts->left -= work_total_size(work, parts->d, parts->part);
    const int64_t even = divide_up(parts->left, larger(divide_up(parts->left, edge * 15L / 16), 1));
    Range part = {parts->part.end, parts->part.end};
    for (int64_t length = 0;
         part.end < smaller(parts->end, part.begin + work->batch) && length < even; part.end++) {
        length += work_size(work, parts->d, part.end);
        if (length > edge && part.end > part.begin) {
            break;
        }
    }
    parts->part = part;
    return part.begin < part.end;
}
