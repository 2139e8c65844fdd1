/* Panels that several ranks need, on 16 ranks that pose as nodes of several sizes. Results are
 * checked against a triple loop, and counters against weft_plan.h. */
#include "support/mirror.h"
#include "support/mpi_spy.h"
#include "weft_plan.h"

#include <stdlib.h>

enum { RANKS = 16, A = 0, B = 1, C = 2 };

typedef struct {
    int shape[2], ranks_per_node;
    weft_order order;
    weft_layout layouts[3];
    bool multiplies;
    weft_algorithm algorithm;
    int64_t memory_limit, threads;
} Case;

typedef struct {
    int64_t from_other_nodes, most_sent, classes;
    int ranks_per_node;
} Traffic;

static int rank;

static int64_t reduced(int64_t value, MPI_Op op) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, op, MPI_COMM_WORLD);
    return value;
}

static void note_message(const weft_event *event, void *user) {
    Traffic *traffic = user;
    const int node = traffic->ranks_per_node;
    if (event->kind == WEFT_EVENT_RECEIVE && event->peer / node != rank / node) {
        traffic->from_other_nodes += event->bytes;
    }
}

static void check_against_plan(const Case *x, const weft_context *context) {
    weft_plan *plan = NULL;
    EXPECT_OK(weft_plan_create(RANKS, x->ranks_per_node, &plan));
    EXPECT_OK(weft_plan_set(plan, WEFT_OPTION_ALGORITHM, x->algorithm));
    EXPECT_OK(weft_plan_set(plan, WEFT_OPTION_MEMORY_LIMIT, x->memory_limit));
    EXPECT_OK(weft_plan_set(plan, WEFT_OPTION_THREADS, x->threads));
    for (int operand = A; operand <= C; operand++) {
        EXPECT_OK(weft_plan_operand(plan, (weft_operand)operand, x->shape[0], x->shape[1], x->order,
                                    WEFT_FLOAT64, &x->layouts[operand]));
    }
    EXPECT_OK(x->multiplies ? weft_plan_multiply(plan, WEFT_OP_N, WEFT_OP_N, weft_real(2))
                            : weft_plan_copy(plan, WEFT_OP_T, weft_real(2)));
    const weft_counter counters[] = {WEFT_COUNTER_STEPS, WEFT_COUNTER_BYTES_SENT,
                                     WEFT_COUNTER_BYTES_RECEIVED, WEFT_COUNTER_MESSAGES_SENT};
    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++) {
        EXPECT_EQUAL(weft_counter_read(context, counters[i]),
                     weft_plan_read(plan, rank, counters[i]));
    }
    weft_plan_free(plan);
}

static Traffic run(const Case *x) {
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    mpi_spy.ranks_per_node = x->ranks_per_node;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_ALGORITHM, x->algorithm));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, x->memory_limit));
    /* Plans follow the rank with the fewest. */
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_THREADS, x->threads + (rank == 3)));
    EXPECT_OK(weft_grid_create(context, x->shape[0], x->shape[1], x->order, &grid));
    Mirror mirrors[3];
    for (int operand = A; operand <= C; operand++) {
        mirrors[operand] = mirror_create(grid, WEFT_FLOAT64, x->layouts[operand]);
    }
    Traffic traffic = {.ranks_per_node = x->ranks_per_node};
    for (int call = 0; call < 2; call++) { /* the second finds the buffers of the first in use */
        weft_counters_reset(context);
        weft_context_observe(context, call == 1 ? note_message : NULL, &traffic);
        if (x->multiplies) {
            mirror_multiply(context, "NN", 2, &mirrors[A], &mirrors[B], call, &mirrors[C]);
        } else {
            mirror_copy(context, WEFT_OP_T, 2, &mirrors[A], call, &mirrors[C]);
        }
    }
    if (!mpi_spy.deals_ranks) {
        check_against_plan(x, context);
    }
    traffic.classes = weft_counter_read(context, WEFT_COUNTER_CLASSES);
    traffic.most_sent = reduced(weft_counter_read(context, WEFT_COUNTER_BYTES_SENT), MPI_MAX);
    traffic.from_other_nodes = reduced(traffic.from_other_nodes, MPI_SUM);
    for (int operand = A; operand <= C; operand++) {
        mirror_free(&mirrors[operand]);
    }
    weft_grid_free(grid);
    weft_context_free(context);
    return traffic;
}

static Case product(int rows, int64_t m, int64_t n, int64_t k, int64_t block) {
    return (Case){
        {rows, RANKS / rows},
        1,
        WEFT_ROW_MAJOR,
        {square_blocks(m, k, block), square_blocks(k, n, block), square_blocks(m, n, block)},
        .multiplies = true,
        .threads = 1};
}

static void a_narrow_panel_is_sent_four_times_at_most(void) {
    enum { M = 96, K = 12, PANEL_BYTES = M * K * 8 };
    for (int64_t block = 3; block <= K; block++) {
        expect_context("blocks of %d", (int)block);
        Case x = product(1, M, block * RANKS * 4, K, block);
        x.algorithm = WEFT_ALGORITHM_STATIONARY_C;
        EXPECT(run(&x).most_sent <= 4L * PANEL_BYTES);
    }
}

static void a_node_fetches_a_panel_once(void) {
    enum { M = 96, K = 12, PANEL_BYTES = M * K * 8 };
    for (int ranks_per_node = 2; ranks_per_node <= RANKS; ranks_per_node++) {
        expect_context("nodes of %d", ranks_per_node);
        Case x = product(1, M, (int64_t)K * RANKS, K, K);
        x.algorithm = WEFT_ALGORITHM_STATIONARY_C;
        x.ranks_per_node = ranks_per_node;
        EXPECT_EQUAL(run(&x).from_other_nodes, (RANKS - 1) / ranks_per_node * PANEL_BYTES);
    }
}

/* A node is two rows of the grid, so it has its own A and half of B. */
static void a_node_takes_classes_together(void) {
    enum { ORDER = 300, B_BYTES = ORDER * ORDER * 8 };
    for (int columns = 3; columns <= 4; columns++) {
        expect_context("%d columns", columns);
        Case x = product(4, ORDER, ORDER, ORDER, 7);
        x.shape[1] = columns;
        x.ranks_per_node = 2 * columns;
        x.algorithm = WEFT_ALGORITHM_STATIONARY_C;
        const Traffic traffic = run(&x);
        EXPECT_EQUAL(traffic.from_other_nodes, B_BYTES);
        EXPECT(traffic.classes > 1);
    }
}

static Case random_case(void) {
    const int64_t block = random_between(1, 16);
    const int64_t m = random_between(1, 200);
    const int64_t n = random_between(1, 200);
    Case x = product(1 << random_below(5), m, n, random_between(1, one_in(2) ? 20 : 100), block);
    x.shape[1] -= x.shape[1] > 1 && one_in(3);
    x.ranks_per_node = (int)random_between(1, one_in(2) ? 2 : 9);
    x.order = one_in(2) ? WEFT_ROW_MAJOR : WEFT_COLUMN_MAJOR;
    x.algorithm = (weft_algorithm)random_below(WEFT_ALGORITHM_LAYERED + 1);
    x.memory_limit = one_in(2) ? random_between(150, 400) * 1000 : 0;
    x.threads = one_in(4) ? 2 : 1;
    x.multiplies = !one_in(4);
    if (!x.multiplies) {
        x.layouts[A] = square_blocks(n, m, one_in(2) ? 100 : block);
        x.layouts[C].source_row = one_in(3) ? 0 : WEFT_REPLICATED;
        x.layouts[C].source_column = one_in(3) ? 0 : WEFT_REPLICATED;
    }
    return x;
}

/* Large enough for threads to share out a round's messages, in numbers that do not divide. */
static void threads_share_messages(void) {
    for (int threads = 2; threads <= 5; threads += 3) {
        expect_context("%d threads", threads);
        Case x = product(2, 1100, 1300, 1, threads);
        x.layouts[A] = square_blocks(1300, 1100, 7);
        x.ranks_per_node = 6;
        x.multiplies = false;
        x.threads = threads;
        run(&x);
    }
}

/* With an argument, it runs only so many of the random cases. */
int main(int argc, char **argv) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc == 1) {
        a_narrow_panel_is_sent_four_times_at_most();
        a_node_fetches_a_panel_once();
        a_node_takes_classes_together();
        threads_share_messages();
    }
    const long seeds = argc == 1 ? 30 : strtol(argv[1], NULL, 10);
    for (int seed = 0; seed < seeds; seed++) {
        expect_context("seed %d", seed);
        random_seed((uint64_t)seed);
        mpi_spy.synchronous = one_in(2);
        mpi_spy.deals_ranks = one_in(5);
        const Case x = random_case();
        run(&x);
    }
    MPI_Finalize();
    return 0;
}
