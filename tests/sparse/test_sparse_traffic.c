/* What a block-sparse multiply sends, and when it takes layers. Run on 12 ranks. */
#include "pattern.h"
#include "support/mpi_spy.h"

#include <string.h>

/* A block travels with a label, and a message's labels are padded. */
enum { RANKS = 12, LABEL_BYTES = 24, MOST_PADDING = 8 };

typedef struct {
    int shape[2];
    Pattern a, b, c; /* of op(A), B and C */
    weft_op op_a;
    unsigned flags;
    int layers, ranks_per_node; /* without the latter, nothing goes through shared memory */
    int64_t memory_limit;
} Case;

typedef struct {
    int64_t layers, received, messages; /* by this rank */
    int64_t all_bytes, network_bytes;   /* on all ranks together */
} Traffic;

static int rank;

static int64_t total(int64_t value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

static void note_message(const weft_event *event, void *user) {
    Traffic *traffic = user;
    if (event->kind == WEFT_EVENT_RECEIVE) {
        const int node = mpi_spy.ranks_per_node > 0 ? mpi_spy.ranks_per_node : 1;
        traffic->messages++;
        traffic->network_bytes += event->peer / node == rank / node ? 0 : event->bytes;
    }
}

/* Every element of a block of C counts the terms of its sum. */
static void check_result(const Case *x, const weft_sparse *c) {
    for (int i = 0; i < x->c.rows; i++) {
        for (int j = 0; j < x->c.columns; j++) {
            const bool is_wanted = !x->flags || pattern_has(&x->c, i, j);
            if (weft_sparse_owner(c, i, j) == rank) {
                int terms = 0;
                for (int l = 0; is_wanted && l < x->a.columns; l++) {
                    terms += pattern_has(&x->a, i, l) && pattern_has(&x->b, l, j) ? x->a.size : 0;
                }
                const double *values = weft_sparse_get(c, i, j);
                EXPECT_EQUAL(values ? values[x->c.size * x->c.size - 1] : 0, terms);
            }
        }
    }
}

static Traffic multiply(Case x) {
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    mpi_spy.ranks_per_node = x.ranks_per_node;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_SHARED_MEMORY, x.ranks_per_node > 0));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_LAYERS, x.layers));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, x.memory_limit));
    EXPECT_OK(weft_grid_create(context, x.shape[0], x.shape[1], WEFT_ROW_MAJOR, &grid));
    weft_sparse *a = pattern_create(grid, &x.a, x.op_a);
    weft_sparse *b = pattern_create(grid, &x.b, WEFT_OP_N);
    weft_sparse *c = pattern_create(grid, &x.c, WEFT_OP_N);
    Traffic traffic = {0};
    weft_context_observe(context, note_message, &traffic);
    EXPECT_OK(weft_sparse_multiply(context, x.op_a, WEFT_OP_N, weft_real(1), a, b, weft_real(0), c,
                                   0, x.flags));
    check_result(&x, c);
    traffic.layers = weft_counter_read(context, WEFT_COUNTER_LAYERS);
    traffic.received = weft_counter_read(context, WEFT_COUNTER_BYTES_RECEIVED);
    traffic.all_bytes = total(weft_counter_read(context, WEFT_COUNTER_BYTES_SENT));
    traffic.network_bytes = total(traffic.network_bytes);
    EXPECT_EQUAL(total(traffic.received), traffic.all_bytes);
    weft_sparse_free(a);
    weft_sparse_free(b);
    weft_sparse_free(c);
    weft_grid_free(grid);
    weft_context_free(context);
    return traffic;
}

/* On 3 x 4 ranks, with an empty C. */
static Case random_case(int m, int n, int k, int size, int percent) {
    return (Case){{3, 4},
                  {m, k, size, percent, .seed = 1},
                  {k, n, size, percent, .seed = 2},
                  {m, n, size, .seed = 3},
                  .op_a = WEFT_OP_N};
}

static bool has_in_row(const Pattern *pattern, int row, int first, int step) {
    bool has_any = false;
    for (int column = first; column < pattern->columns; column += step) {
        has_any |= pattern_has(pattern, row, column);
    }
    return has_any;
}

static bool has_in_column(const Pattern *pattern, int column, int first, int step) {
    bool has_any = false;
    for (int row = first; row < pattern->rows; row += step) {
        has_any |= pattern_has(pattern, row, column);
    }
    return has_any;
}

static int owner(const Case *x, int row, int column) {
    return row % x->shape[0] * x->shape[1] + column % x->shape[1];
}

/* The blocks of other ranks that meet one of the other input in this rank's part of C. */
static int64_t usable_blocks(const Case *x) {
    const int row = rank / x->shape[1];
    const int column = rank % x->shape[1];
    int64_t count = 0;
    for (int l = 0; l < x->a.columns; l++) {
        for (int i = row; i < x->a.rows; i += x->shape[0]) {
            count += pattern_has(&x->a, i, l) && has_in_row(&x->b, l, column, x->shape[1]) &&
                     (x->op_a == WEFT_OP_N ? owner(x, i, l) : owner(x, l, i)) != rank &&
                     (!x->flags || has_in_row(&x->c, i, column, x->shape[1]));
        }
        for (int j = column; j < x->b.columns; j += x->shape[1]) {
            count += pattern_has(&x->b, l, j) && has_in_column(&x->a, l, row, x->shape[0]) &&
                     owner(x, l, j) != rank &&
                     (!x->flags || has_in_column(&x->c, j, row, x->shape[0]));
        }
    }
    return count;
}

static void only_usable_blocks_travel(Case x) {
    x.layers = 1;
    const Traffic traffic = multiply(x);
    const int64_t bytes = usable_blocks(&x) * (8L * x.a.size * x.a.size + LABEL_BYTES);
    EXPECT(traffic.received >= bytes);
    EXPECT(traffic.received <= bytes + traffic.messages * MOST_PADDING);
}

static void blocks_go_where_they_are_used(void) {
    expect_context("thin patterns");
    Case x = random_case(40, 40, 40, 2, 6);
    only_usable_blocks_travel(x);
    x.op_a = WEFT_OP_T;
    only_usable_blocks_travel(x);
    expect_context("a kept pattern");
    x = random_case(40, 40, 40, 2, 50);
    x.flags = WEFT_RETAIN_SPARSITY;
    x.c.percent = 5;
    only_usable_blocks_travel(x);
    expect_context("an outline in several pieces");
    only_usable_blocks_travel(random_case(3, 8, 50000, 2, 20));
    expect_context("an empty B");
    x = random_case(40, 40, 40, 2, 100);
    x.b.percent = 0;
    EXPECT_EQUAL(multiply(x).all_bytes, 0);
}

static Traffic with_layers(Case x, int layers) {
    x.layers = layers;
    return multiply(x);
}

/* No count that can be forced sends much less than the one that is chosen. */
static int64_t check_choice(const char *name, Case x) {
    expect_context("%s", name);
    const Traffic chosen = multiply(x);
    for (int layers = 1; layers <= RANKS; layers++) {
        if (RANKS % layers == 0) {
            const Traffic forced = with_layers(x, layers);
            EXPECT_EQUAL(forced.layers, layers);
            EXPECT(chosen.all_bytes <= forced.all_bytes * 5 / 4);
        }
    }
    return chosen.layers;
}

static void layers_are_taken_when_they_save(void) {
    EXPECT_EQUAL(check_choice("square", random_case(48, 48, 48, 4, 20)), 1);
    const int64_t some = check_choice("between", random_case(24, 24, 200, 4, 50));
    EXPECT(some > 1 && some < RANKS);
    Case x = random_case(12, 12, 1200, 4, 50);
    EXPECT_EQUAL(check_choice("long k", x), RANKS);
    EXPECT(multiply(x).all_bytes < with_layers(x, 1).all_bytes * 2 / 5);

    expect_context("inputs that already lie in layers");
    x = (Case){{RANKS, 1}, x.a, x.b, x.c, .op_a = WEFT_OP_T};
    EXPECT(multiply(x).all_bytes <= (RANKS - 1) * 12L * 12 * (8 * 4 * 4 + LABEL_BYTES));
}

static void layers_have_limits(void) {
    expect_context("partial sums that do not fit");
    Case x = random_case(12, 12, 600, 16, 40);
    EXPECT_EQUAL(multiply(x).layers, RANKS);
    x.memory_limit = 400 << 10;
    const int64_t fewer = multiply(x).layers;
    EXPECT(fewer > 1 && fewer < RANKS);
    EXPECT_EQUAL(with_layers(x, RANKS).layers, RANKS);

    expect_context("work that an even number of layers would not share");
    x = random_case(12, 12, 1200, 4, 100);
    x.a.column_step = 2;
    EXPECT_EQUAL(multiply(x).layers, 3);
}

/* Each node is a row of the grid, so sums across a row are cheap and sums down a column are not. */
static void traffic_within_a_node_is_cheaper(void) {
    expect_context("nodes");
    Case x = random_case(24, 24, 200, 4, 50);
    const Traffic apart = multiply(x);
    x.ranks_per_node = 4;
    const Traffic in_nodes = multiply(x);
    EXPECT(in_nodes.layers != apart.layers);
    EXPECT(in_nodes.network_bytes < with_layers(x, (int)apart.layers).network_bytes);
}

static void a_count_must_divide_the_grid(void) {
    expect_context("5 layers");
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_grid_create(context, 2, 5, WEFT_ROW_MAJOR, &grid));
    const Pattern pattern = {8, 8, 2, .percent = 50};
    weft_sparse *a = pattern_create(grid, &pattern, WEFT_OP_N);
    weft_sparse *c = pattern_create(grid, &pattern, WEFT_OP_N);
    for (int layers = 4; layers <= 5; layers++) {
        EXPECT_OK(weft_context_set(context, WEFT_OPTION_LAYERS, layers));
        EXPECT_EQUAL(
            weft_sparse_multiply(context, 'N', 'N', weft_real(1), a, a, weft_real(0), c, 0, 0),
            layers == 4 ? WEFT_ERROR_ARGUMENT : WEFT_OK);
    }
    EXPECT(strstr(weft_error_message(), "4 layers do not divide"));
    weft_sparse_free(a);
    weft_sparse_free(c);
    weft_grid_free(grid);
    weft_context_free(context);
}

int main(void) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    mpi_spy.synchronous = true;
    blocks_go_where_they_are_used();
    layers_are_taken_when_they_save();
    layers_have_limits();
    traffic_within_a_node_is_cheaper();
    a_count_must_divide_the_grid();
    MPI_Finalize();
    return 0;
}
