/* What a block-sparse transpose asks of MPI. Run on 9 ranks. */
#include "pattern.h"
#include "support/mpi_spy.h"

typedef struct {
    int64_t collectives, messages;
} Calls;

static int rank;

/* On a square grid with cyclic owners, a rank's one partner is its mirror image. */
static void note_message(const weft_event *event, void *user) {
    (void)user;
    EXPECT((event->kind != WEFT_EVENT_SEND && event->kind != WEFT_EVENT_RECEIVE) ||
           event->peer == rank % 3 * 3 + rank / 3);
}

static Calls transpose(int blocks) {
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, 40000));
    EXPECT_OK(weft_grid_create(context, 3, 3, WEFT_ROW_MAJOR, &grid));
    const Pattern pattern = {blocks, blocks, 4, .percent = 60};
    weft_sparse *a = pattern_create(grid, &pattern, WEFT_OP_N);
    weft_sparse *c = pattern_create(grid, &pattern, WEFT_OP_N);
    weft_context_observe(context, note_message, NULL);
    const int64_t before = mpi_spy.collectives;
    EXPECT_OK(weft_sparse_add(context, WEFT_OP_T, weft_real(1), a, weft_real(0), c));
    const Calls calls = {mpi_spy.collectives - before,
                         weft_counter_read(context, WEFT_COUNTER_MESSAGES_SENT)};
    for (int i = 0; i < blocks; i++) {
        for (int j = 0; j < blocks; j++) {
            EXPECT(weft_sparse_owner(c, i, j) != rank ||
                   !weft_sparse_get(c, i, j) == !pattern_has(&pattern, j, i));
        }
    }
    weft_sparse_free(a);
    weft_sparse_free(c);
    weft_grid_free(grid);
    weft_context_free(context);
    return calls;
}

int main(void) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    mpi_spy.synchronous = true;
    mpi_spy.ranks_per_node = 4;
    const Calls small = transpose(6);
    const Calls large = transpose(300);
    EXPECT(rank % 4 == 0 || large.messages > 100);
    EXPECT_EQUAL(large.collectives, small.collectives);
    EXPECT(large.collectives > 0 && large.collectives < 10);
    MPI_Finalize();
    return 0;
}
