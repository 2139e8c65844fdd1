#include "sparse/plan/survey.h"

#include <stdlib.h>
#include <string.h>

/* Every rank has the whole table, so its size must not grow with the grid. */
enum { MOST_PRESENCE_BITS = 32 };

/* Tables that the ranks unite in one reduction. */
typedef struct {
    uint64_t *words;
    int64_t count;
} BitTables;

static uint64_t *append_table(BitTables *tables, int64_t bits) {
    uint64_t *start = tables->words && bits > 0 ? tables->words + tables->count : NULL;
    tables->count += bits_words(bits);
    return start;
}

/* One survey under way. The indices in which each input has blocks are marked by view dimension. */
typedef struct {
    Survey *survey;
    const SparseProduct *product;
    BitTables marks, presence;
    uint64_t *marked[2][2];
} Surveying;

static Presence append_presence(BitTables *tables, int parts, int64_t indices) {
    Presence presence = {.width = parts};
    while (presence.width > MOST_PRESENCE_BITS) {
        presence.width = ((parts - 1) >> ++presence.coarseness) + 1;
    }
    presence.bits = append_table(tables, indices * presence.width);
    return presence;
}

/* The tables are allocated before the ranks agree, as large as if every index were live. They are
 * laid out again for the indices that are, so the rest is never touched. Returns their bytes. */
static int64_t lay_out(Surveying *s, const int64_t indices[3]) {
    Survey *survey = s->survey;
    const SparseProduct *product = s->product;
    const Grid *grid = &product->c->grid->map;
    Bump bump = {survey->memory, 0};
    s->marks = (BitTables){bump_take(&bump, 0, 1), 0};
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        for (int d = ROWS; d <= COLUMNS; d++) {
            s->marked[input][d] =
                append_table(&s->marks, view_blocking(&product->inputs[input], d)->count);
        }
    }
    bump_take(&bump, s->marks.count, sizeof(uint64_t));
    for (int d = ROWS; d <= SUMMED; d++) {
        const Blocking *blocking = d == SUMMED ? product->summed : &product->c->blockings[d];
        survey->live[d] = index_set_lay_out(
            &bump, blocking->count, d == SUMMED ? s->marked[INPUT_B][ROWS] : s->marked[d][d]);
        survey->live[d].count = (int)indices[d];
    }
    /* A product that the filter drops counts as filtered even where C has no block for it, so only
     * without a filter can C's pattern keep blocks at home. In a single grid column, every live
     * block of k has a partner. */
    const bool has_filter = product->filter_eps > 0;
    const bool has_targets =
        product->retains_sparsity && !has_filter && product->context->comm.ranks > 1;
    s->presence = (BitTables){bump_take(&bump, 0, 1), 0};
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const int parts = grid->shape[!input];
        survey->users[input].live = survey->live[input];
        survey->users[input].partners =
            append_presence(&s->presence, parts, (parts > 1) * indices[SUMMED]);
        survey->users[input].targets =
            append_presence(&s->presence, parts, has_targets * indices[input]);
    }
    bump_take(&bump, s->presence.count, sizeof(uint64_t));
    survey->row_blocks = bump_take(&bump, has_filter * indices[ROWS], sizeof(int));
    survey->layer_counts = bump_take(&bump, 2L * grid_size(grid), sizeof(int64_t));
    return bump.used;
}

static weft_status allocate(Surveying *s) {
    const SparseProduct *product = s->product;
    weft_context *context = product->context;
    const Blocking *c = product->c->blockings;
    const int threads = context->backend.threads;
    const int64_t all[3] = {c[ROWS].count, c[COLUMNS].count, product->summed->count};
    s->survey->memory = aligned_alloc(CACHE_LINE, (size_t)lay_out(s, all));
    if (!s->survey->memory || !arena_allow_threads(&product->c->arena, threads) ||
        !shape_table_reset(&context->shapes, &c[ROWS].kinds, &c[COLUMNS].kinds,
                           &product->summed->kinds, threads)) {
        return product_out_of_memory(product);
    }
    lay_out(s, all);
    memset(s->survey->memory, 0, sizeof(uint64_t) * (size_t)s->marks.count);
    return WEFT_OK;
}

/* Most bits are set many times, and threads need not fight over those. */
static inline void set_shared_bit(uint64_t *words, uint64_t bit) {
    uint64_t *word = &words[bit / 64];
    if (!(__atomic_load_n(word, __ATOMIC_RELAXED) >> bit % 64 & 1)) {
        __atomic_fetch_or(word, (uint64_t)1 << bit % 64, __ATOMIC_RELAXED);
    }
}

/* Returns the elements of the blocks. */
static int64_t mark_pass(BlockWalk walk, uint64_t *const marked[2]) {
    uint64_t *rows = marked[!walk.along];
    uint64_t *columns = marked[walk.along];
    int64_t element_count = 0;
    while (walk_next_row(&walk)) {
        int64_t width = 0;
        while (walk_next_in_row(&walk)) {
            width += walk.width;
            if (walk.height > 0 && walk.width > 0) {
                set_shared_bit(columns, (uint64_t)walk.column);
            }
        }
        if (walk.height > 0 && width > 0) {
            set_shared_bit(rows, (uint64_t)walk.row);
        }
        element_count += width * walk.height;
    }
    return element_count;
}

static void mark_live(int share, int shares, SparseView view, uint64_t *const marked[2],
                      int64_t *bytes) {
    BlockWalk walk = walk_share(view, share, shares);
    int64_t element_count = 0;
    do {
        element_count += mark_pass(walk, marked);
    } while (walk_next_pass(&walk));
    __atomic_fetch_add(bytes, element_count * elements[view.matrix->type].bytes, __ATOMIC_RELAXED);
}

/* The numbers on which ranks vote. The least wins, so all but the first are negated. */
enum { OPERAND_BYTES, THREADS, BLOCKS, BYTES = BLOCKS + 2, VOTES = BYTES + 2 };

static int64_t matrix_bytes(const weft_sparse *matrix, int64_t blocks, int64_t value_bytes) {
    return value_bytes + blocks * (int64_t)(sizeof(Block) + BLOCK_ALIGNMENT / 2) +
           blocking_bytes(&matrix->blockings[ROWS]) + blocking_bytes(&matrix->blockings[COLUMNS]);
}

static void count_own_blocks(const Surveying *s, int64_t votes[VOTES]) {
    const SparseProduct *product = s->product;
    const weft_context *context = product->context;
    const weft_sparse *c = product->c;
    int64_t operand_bytes = matrix_bytes(c, weft_sparse_local_blocks(c), sparse_value_bytes(c));
    for (int input = INPUT_A; input <= INPUT_B && !scalar_is(product->alpha, 0); input++) {
        const SparseView view = product->inputs[input];
        const int64_t blocks = view_local_blocks(&view);
        int64_t bytes = 0;
        EACH_SHARE(context, threads_for_blocks(context, blocks, 0), mark_live, view,
                   s->marked[input], &bytes);
        const bool is_copied = context->comm.ranks > 1 || product->transposes[input];
        s->survey->threads[input] = threads_for_blocks(context, blocks, is_copied ? bytes : 0);
        operand_bytes += matrix_bytes(view.matrix, blocks, bytes);
        votes[BLOCKS + input] = -blocks;
        votes[BYTES + input] = -bytes;
    }
    votes[OPERAND_BYTES] = c->grid->position[ROWS] >= 0 ? operand_bytes : SATURATED;
    votes[THREADS] = -context->backend.threads;
}

/* Collective. A block of k is live if both inputs have blocks in it. False if none is. */
static bool find_live_indices(const Surveying *s) {
    IndexSet *live = s->survey->live;
    comm_unite(&s->product->context->comm, s->marks.words, (int)s->marks.count);
    for (int64_t word = 0; word < bits_words(live[SUMMED].range); word++) {
        live[SUMMED].words[word] &= s->marked[INPUT_A][COLUMNS][word];
    }
    for (int d = ROWS; d <= SUMMED; d++) {
        index_set_count(&live[d]);
    }
    return live[SUMMED].count > 0;
}

static Census census_of(const SparseProduct *product, const IndexSet live[3],
                        const int64_t votes[VOTES]) {
    const Blocking *c = product->c->blockings;
    Census census = {context_machine(product->context, votes[OPERAND_BYTES]),
                     (int)-votes[THREADS],
                     .indices = {live[ROWS].count, live[COLUMNS].count, live[SUMMED].count},
                     .summed_direction = product->summed_direction,
                     .forced_layers = product->context->layers,
                     .retains_sparsity = product->retains_sparsity,
                     .computes_half = product->computes_half,
                     .element_bytes = elements[product->type].bytes,
                     .largest = {c[ROWS].largest, c[COLUMNS].largest, product->summed->largest}};
    for (int d = ROWS; d <= COLUMNS; d++) {
        census.blocks[d] = -votes[BLOCKS + d];
        census.bytes[d] = -votes[BYTES + d];
        census.shape[d] = product->c->grid->map.shape[d];
        census.is_plain[d] = product->inputs[d].op == WEFT_OP_N;
        census.mirrors[d] = product->inputs[d].mirrors;
        census.transposes[d] = product->transposes[d];
        census.c_blocks[d] = c[d].count;
        census.c_extents[d] = blocking_extent(&c[d]);
    }
    return census;
}

/* The table is by the live indices of dimension `d`. `owners` are C's, for the other. */
static void mark_presence(int share, int shares, SparseView view, int d, IndexSet live,
                          Presence presence, const int *owners) {
    for (BlockWalk walk = walk_share(view, share, shares); walk_next(&walk);) {
        if (walk_size(&walk, !d) > 0 && index_set_has(&live, walk_index(&walk, d))) {
            const int number = index_set_number(&live, walk_index(&walk, d));
            set_shared_bit(presence.bits,
                           presence_bit(&presence, number, owners[walk_index(&walk, !d)]));
        }
    }
}

/* Collective. */
static void find_presence(const Surveying *s) {
    const Survey *survey = s->survey;
    const SparseProduct *product = s->product;
    const weft_context *context = product->context;
    const SparseView c = view_of_positions(product->c);
    memset(s->presence.words, 0, sizeof(uint64_t) * (size_t)s->presence.count);
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const BlockUsers *users = &survey->users[input];
        const int *owners = product->c->blockings[!input].owners;
        if (users->partners.bits) {
            EACH_SHARE(context, survey->threads[!input], mark_presence, product->inputs[!input],
                       input, survey->live[SUMMED], users->partners, owners);
        }
        if (users->targets.bits) {
            EACH_SHARE(context, threads_for_blocks(context, weft_sparse_local_blocks(c.matrix), 0),
                       mark_presence, c, input, users->live, users->targets, owners);
        }
    }
    comm_unite(&context->comm, s->presence.words, (int)s->presence.count);
}

/* A stored row of a plain A is added at once. */
static void count_rows(int share, int shares, SparseView a, IndexSet live, int *counts) {
    for (BlockWalk walk = walk_share(a, share, shares); walk_next(&walk);) {
        const int row = walk_index(&walk, ROWS);
        const int count = walk.along == COLUMNS ? (int)(walk.end - walk.block) : 1;
        walk.next = walk.block + count;
        if (index_set_has(&live, row)) {
            __atomic_fetch_add(&counts[index_set_number(&live, row)], count, __ATOMIC_RELAXED);
        }
    }
}

weft_status survey_take(Survey *survey, const SparseCall *call, const SparseProduct *product,
                        weft_status status) {
    weft_context *context = call->context;
    *survey = (Survey){0};
    Surveying s = {survey, .product = product};
    int64_t votes[VOTES] = {0};
    status = status == WEFT_OK ? allocate(&s) : status;
    if (status == WEFT_OK) {
        count_own_blocks(&s, votes);
    }
    TRY(sparse_vote(call, status, votes, VOTES));
    TRY(status);
    survey->has_products =
        votes[BYTES + INPUT_A] && votes[BYTES + INPUT_B] && find_live_indices(&s);
    if (!survey->has_products) {
        return WEFT_OK;
    }
    const Kinds *kinds = context->shapes.kinds;
    survey->census = census_of(product, survey->live, votes);
    survey->table_bytes =
        lay_out(&s, survey->census.indices) +
        shape_table_bytes(&kinds[0], &kinds[1], &kinds[2], survey->census.threads);
    /* An earlier call's workspace may have left no room for the tables. */
    Machine rest = survey->census.machine;
    rest.memory_limit -= survey->table_bytes;
    TRY(context_reserve(context, &rest, 0));
    if (s.presence.count > 0) {
        find_presence(&s);
    }
    if (product->filter_eps > 0) {
        const IndexSet *rows = &survey->live[ROWS];
        memset(survey->row_blocks, 0, sizeof(int) * (size_t)rows->count);
        EACH_SHARE(context, survey->threads[INPUT_A], count_rows, product->inputs[INPUT_A], *rows,
                   survey->row_blocks);
        comm_sum_ints(&context->comm, survey->row_blocks, rows->count);
    }
    return WEFT_OK;
}
