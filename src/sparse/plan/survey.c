#include "sparse/plan/survey.h"

#include "sparse/matrix/blockwise.h"
#include "sparse/matrix/shares.h"

/* Most bits are set many times, and threads need not fight over those. */
static inline void set_shared_bit(uint64_t *words, uint64_t bit) {
    uint64_t *word = &words[bit / 64];
    if (!(__atomic_load_n(word, __ATOMIC_RELAXED) >> bit % 64 & 1)) {
        __atomic_fetch_or(word, (uint64_t)1 << bit % 64, __ATOMIC_RELAXED);
    }
}

/* `user` has the bits for the matrix's rows and columns. Returns the bytes of the row's values. */
static int64_t mark_live(weft_sparse *matrix, int row, int thread, const void *user) {
    (void)thread;
    uint64_t *const *marks = user;
    const int *widths = matrix->blockings[COLUMNS].sizes;
    const int height = sparse_height(matrix, row);
    const BlockRow list = matrix->rows[row];
    int64_t width = 0;
    for (const Block *block = list.blocks; height > 0 && block < list.blocks + list.count;
         block++) {
        if (widths[block->column] > 0) {
            width += widths[block->column];
            set_shared_bit(marks[COLUMNS], (uint64_t)block->column);
        }
    }
    if (width > 0) {
        set_shared_bit(marks[ROWS], (uint64_t)matrix->blockings[ROWS].own[row]);
    }
    return width * height * elements[matrix->type].bytes;
}

/* The numbers on which ranks vote. The least wins, so all but the first are negated. */
enum { OPERAND_BYTES, THREADS, BLOCKS, BYTES = BLOCKS + 2, VOTES = BYTES + 2 };

static int64_t matrix_bytes(const weft_sparse *matrix, int64_t blocks, int64_t value_bytes) {
    return value_bytes + blocks * (int64_t)(sizeof(Block) + BLOCK_ALIGNMENT / 2) +
           blocking_bytes(&matrix->blockings[ROWS]) + blocking_bytes(&matrix->blockings[COLUMNS]);
}

static void look_at_own_blocks(const Tables *tables, Product *product, int64_t votes[VOTES]) {
    const weft_sparse *c = product->result;
    int64_t operand_bytes = matrix_bytes(c, weft_sparse_local_blocks(c), sparse_value_bytes(c));
    for (int input = INPUT_A; input <= INPUT_B && !scalar_is(product->alpha, 0); input++) {
        Input *own = &product->inputs[input];
        uint64_t *marks[2];
        marks[free_dimension(product, input)] = tables->marks[input];
        marks[!free_dimension(product, input)] = tables->marks[SUMMED + input];
        const int64_t blocks = weft_sparse_local_blocks(own->matrix);
        const int64_t bytes = sparse_each_row((weft_sparse *)own->matrix, mark_live, marks);
        const bool is_copied = product->context->comm.ranks > 1 || own->is_turned;
        own->threads = threads_for_blocks(product->context, blocks, is_copied ? bytes : 0);
        operand_bytes += matrix_bytes(own->matrix, blocks, bytes);
        votes[BLOCKS + input] = -blocks;
        votes[BYTES + input] = -bytes;
    }
    votes[OPERAND_BYTES] = c->grid->position[ROWS] >= 0 ? operand_bytes : SATURATED;
    votes[THREADS] = -product->context->backend.threads;
}

static bool allocate(Tables *tables, Product *product) {
    weft_context *context = product->context;
    const Blocking *const *blockings = product->blockings;
    const int threads = context->backend.threads;
    return shape_table_reset(&context->shapes, &blockings[ROWS]->kinds, &blockings[COLUMNS]->kinds,
                             &blockings[SUMMED]->kinds, threads) &&
           arena_admit(&product->result->arena, threads) && tables_allocate(tables, product);
}

/* Collective. A block of k is live if both inputs have blocks in it. False if none is. */
static bool find_live_indices(const Tables *tables, Product *product) {
    comm_unite(&product->context->comm, tables->marks[0], (int)tables->mark_words);
    for (int64_t word = 0; word < bits_words(product->live[SUMMED].range); word++) {
        tables->marks[SUMMED][word] &= tables->marks[SUMMED + 1][word];
    }
    for (int d = ROWS; d <= SUMMED; d++) {
        index_set_count(&product->live[d]);
    }
    return product->live[SUMMED].count > 0;
}

/* A matrix's pattern, seen from the live indices of one of its dimensions. */
typedef struct {
    int dimension;
    IndexSet live;
    Presence presence;
    const int *owners; /* of the other dimension, in C's grid */
} Outline;

static int64_t mark_presence(weft_sparse *matrix, int row, int thread, const void *user) {
    (void)thread;
    const Outline outline = *(const Outline *)user;
    const int *sizes = matrix->blockings[!outline.dimension].sizes;
    const int global_row = matrix->blockings[ROWS].own[row];
    const BlockRow list = matrix->rows[row];
    for (const Block *block = list.blocks; block < list.blocks + list.count; block++) {
        const int index = outline.dimension == ROWS ? global_row : block->column;
        const int other = outline.dimension == ROWS ? block->column : global_row;
        if (sizes[other] > 0 && index_set_has(&outline.live, index)) {
            const int number = index_set_number(&outline.live, index);
            set_shared_bit(outline.presence.bits,
                           presence_bit(&outline.presence, number, outline.owners[other]));
        }
    }
    return 0;
}

/* Collective. */
static void find_presence(const Tables *tables, Product *product) {
    for (int input = INPUT_A; input <= INPUT_B; input++) {
        const Input *own = &product->inputs[input];
        const int *owners = product->result->blockings[!input].owners;
        if (own->partners.bits) {
            sparse_each_row((weft_sparse *)product->inputs[!input].matrix, mark_presence,
                            &(Outline){!free_dimension(product, !input), product->live[SUMMED],
                                       own->partners, owners});
        }
        if (own->targets.bits) {
            sparse_each_row(product->result, mark_presence,
                            &(Outline){input, product->live[input], own->targets, owners});
        }
    }
    if (tables->presence_words > 0) {
        comm_unite(&product->context->comm, tables->presence, (int)tables->presence_words);
    }
}

static int64_t count_row_blocks(weft_sparse *a, int row, int thread, const void *user) {
    (void)thread;
    const Product *product = user;
    const IndexSet live = product->live[ROWS];
    const BlockRow list = a->rows[row];
    const bool is_plain = product->inputs[INPUT_A].op == WEFT_OP_N;
    for (int place = 0; place < (is_plain ? 1 : list.count); place++) {
        const int index = is_plain ? a->blockings[ROWS].own[row] : list.blocks[place].column;
        if (index_set_has(&live, index)) {
            __atomic_fetch_add(&product->row_blocks[index_set_number(&live, index)],
                               is_plain ? list.count : 1, __ATOMIC_RELAXED);
        }
    }
    return 0;
}

weft_status survey_take(Survey *survey, Tables *tables, Product *product, weft_status status,
                        uint64_t signature) {
    weft_context *context = product->context;
    int64_t votes[VOTES] = {0};
    if (status == WEFT_OK && !allocate(tables, product)) {
        status = product_out_of_memory(product);
    }
    if (status == WEFT_OK) {
        look_at_own_blocks(tables, product, votes);
    }
    TRY(comm_vote(&context->comm, status, signature, votes, VOTES));
    TRY(status);
    *survey = (Survey){context_machine(context, votes[OPERAND_BYTES]),
                       {-votes[BLOCKS + INPUT_A], -votes[BLOCKS + INPUT_B]},
                       .bytes = {-votes[BYTES + INPUT_A], -votes[BYTES + INPUT_B]}};
    survey->has_products = survey->bytes[INPUT_A] > 0 && survey->bytes[INPUT_B] > 0 &&
                           find_live_indices(tables, product);
    if (!survey->has_products) {
        return WEFT_OK;
    }
    /* An earlier call's workspace may have left no room for the tables. */
    survey->table_bytes = tables_bytes(product, -votes[THREADS]);
    Machine rest = survey->machine;
    rest.memory_limit -= survey->table_bytes;
    TRY(context_reserve(context, &rest, 0));
    tables_lay_out(tables, product);
    find_presence(tables, product);
    if (product->filter_eps > 0) {
        sparse_each_row((weft_sparse *)product->inputs[INPUT_A].matrix, count_row_blocks, product);
        comm_sum_ints(&context->comm, product->row_blocks, product->live[ROWS].count);
    }
    return WEFT_OK;
}
