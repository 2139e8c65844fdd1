/* Contexts: failing together, counting, keeping apart, and leaving nothing behind. Run on 4 ranks.
 */
#include "support/mirror.h"
#include "support/mpi_spy.h"

#include <errno.h>
#include <malloc.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(sizeof(weft_layout) == 56 && offsetof(weft_layout, source_row) == 48 &&
                   sizeof(weft_scalar) == 16 && offsetof(weft_event, flops) == 48,
               "public structs must keep their layout");

static int rank;
static bool refuses_shared_memory;

/* Takes the place of the C library's, as a system without room for a segment. */
__attribute__((visibility("default"))) int shmget(key_t key, size_t size, int flags) {
    errno = ENOSPC;
    return refuses_shared_memory ? -1 : (int)syscall(SYS_shmget, key, size, flags);
}

typedef struct {
    weft_context *context;
    weft_grid *grid;
    Mirror a, c;
} Setup;

static Setup set_up(MPI_Comm ranks, int rows, int columns, int64_t order) {
    Setup s;
    EXPECT_OK(weft_context_create(ranks, &s.context));
    EXPECT_OK(weft_grid_create(s.context, rows, columns, WEFT_ROW_MAJOR, &s.grid));
    s.a = mirror_create(s.grid, WEFT_FLOAT64, square_blocks(order, order, 2));
    s.c = mirror_create(s.grid, WEFT_FLOAT64, square_blocks(order, order, 3));
    return s;
}

static void square(const Setup *s) {
    mirror_multiply(s->context, "NN", 1, &s->a, &s->a, 0, &s->c);
}

static void tear_down(Setup *s) {
    mirror_free(&s->a);
    mirror_free(&s->c);
    weft_grid_free(s->grid);
    weft_context_free(s->context);
}

static void expect_refusal(weft_status status, weft_status expected, const char *words) {
    expect_context("\"%s\" in \"%s\"", words, weft_error_message());
    EXPECT_EQUAL(status, expected);
    EXPECT(strstr(weft_error_message(), words));
}

static void ranks_fail_together(void) {
    Setup s = set_up(MPI_COMM_WORLD, 2, 2, 40);
    const weft_scalar one = weft_real(1);
    weft_matrix *a = s.a.matrix;
    weft_matrix *c = s.c.matrix;
    Mirror thin = mirror_view(&s.a, 0, 0, 40, 39);
    expect_refusal(weft_multiply(s.context, 'N', 'N', one, a, rank == 2 ? NULL : a, one, c),
                   WEFT_ERROR_ARGUMENT, "B is NULL on rank 2");
    expect_refusal(weft_multiply(s.context, 'N', rank == 3 ? 'T' : 'N', one, a, a, one, c),
                   WEFT_ERROR_ARGUMENT, "ranks passed different");
    expect_refusal(weft_copy(s.context, 'N', weft_real(rank), a, one, c), WEFT_ERROR_ARGUMENT,
                   "ranks passed different");
    expect_refusal(weft_multiply(s.context, 'N', 'N', one, thin.matrix, a, one, c),
                   WEFT_ERROR_ARGUMENT, "op(A) is 40 x 39");
    expect_refusal(weft_copy(s.context, 'X', one, a, one, c), WEFT_ERROR_ARGUMENT, "op of A");
    expect_refusal(weft_copy(s.context, 'N', (weft_scalar){1, 1}, a, one, c), WEFT_ERROR_ARGUMENT,
                   "alpha is complex");
    weft_matrix *huge = NULL;
    const weft_layout lopsided = square_blocks(1L << 30, 1L << 30, 1L << 30);
    expect_refusal(weft_matrix_create(s.grid, WEFT_FLOAT64, &lopsided, &huge), WEFT_ERROR_MEMORY,
                   "rank 0 cannot allocate");
    EXPECT(!huge);
    EXPECT_OK(weft_context_set(s.context, WEFT_OPTION_MEMORY_LIMIT, 100));
    expect_refusal(weft_multiply(s.context, 'N', 'N', one, a, a, weft_real(0), c),
                   WEFT_ERROR_MEMORY, "too small");
    mirror_check(&s.c, 0);
    EXPECT_OK(weft_context_set(s.context, WEFT_OPTION_MEMORY_LIMIT, 0));
    square(&s);
    mirror_free(&thin);
    tear_down(&s);
}

static void bad_handles_are_refused(void) {
    Setup s = set_up(MPI_COMM_WORLD, 2, 2, 8);
    weft_grid *grid = NULL;
    weft_matrix *matrix = NULL;
    double data[64];
    expect_refusal(weft_grid_create(s.context, 2, 3, WEFT_ROW_MAJOR, &grid), WEFT_ERROR_ARGUMENT,
                   "needs 6 ranks");
    expect_refusal(weft_grid_create_mapped(s.context, 1, 2, (int[]){1, 1}, &grid),
                   WEFT_ERROR_ARGUMENT, "rank 1 twice");
    expect_refusal(weft_matrix_view(s.a.matrix, 4, 0, 5, 1, &matrix), WEFT_ERROR_ARGUMENT,
                   "does not fit");
    weft_layout layout = square_blocks(8, 8, 2);
    expect_refusal(weft_matrix_wrap(s.grid, WEFT_FLOAT64, &layout, data, 3, &matrix),
                   WEFT_ERROR_ARGUMENT, "stride");
    layout.source_row = 2;
    expect_refusal(weft_matrix_wrap(s.grid, WEFT_FLOAT64, &layout, data, 4, &matrix),
                   WEFT_ERROR_ARGUMENT, "source row 2");
    EXPECT(!grid && !matrix);
    tear_down(&s);
}

static void a_refused_segment_falls_back_to_messages(void) {
    Setup s = set_up(MPI_COMM_WORLD, 2, 2, 30);
    refuses_shared_memory = rank == 1;
    square(&s);
    refuses_shared_memory = false;
    EXPECT_EQUAL(weft_context_get(s.context, WEFT_OPTION_SHARED_MEMORY), 0);
    tear_down(&s);
}

/* The second half starts only when the first has finished. */
static void halves_do_not_wait_for_each_other(void) {
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    if (rank >= 2) {
        MPI_Recv(NULL, 0, MPI_BYTE, rank - 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    Setup s = set_up(half, 1, 2, 20 + rank / 2);
    square(&s);
    tear_down(&s);
    if (rank < 2) {
        MPI_Send(NULL, 0, MPI_BYTE, rank + 2, 0, MPI_COMM_WORLD);
    }
    MPI_Comm_free(&half);
    random_seed(1);
}

static void add_event(const weft_event *event, void *flops) {
    if (event->kind == WEFT_EVENT_GEMM) {
        EXPECT(event->nanoseconds > 0);
        *(int64_t *)flops += 2 * event->m * event->n * event->k;
    }
}

static void counters_are_exact(int64_t order) {
    Setup s = set_up(MPI_COMM_WORLD, 1, 1, 1);
    weft_matrix *a = NULL;
    weft_matrix *c = NULL;
    const weft_layout layout = square_blocks(order, order, 64);
    EXPECT_OK(weft_matrix_create(s.grid, WEFT_FLOAT32, &layout, &a));
    EXPECT_OK(weft_matrix_create(s.grid, WEFT_FLOAT32, &layout, &c));
    int64_t observed = 0;
    weft_context_observe(s.context, add_event, &observed);
    EXPECT_OK(weft_multiply(s.context, 'N', 'T', weft_real(1), a, a, weft_real(0), c));
    EXPECT_EQUAL(observed, rank == 0 ? 2 * order * order * order : 0);
    EXPECT_EQUAL(weft_counter_read(s.context, WEFT_COUNTER_FLOPS), observed);
    EXPECT_EQUAL(weft_counter_read(s.context, WEFT_COUNTER_GEMM_CALLS), rank == 0);
    weft_counters_reset(s.context);
    EXPECT_EQUAL(weft_counter_read(s.context, WEFT_COUNTER_FLOPS), 0);
    weft_matrix_free(a);
    weft_matrix_free(c);
    tear_down(&s);
}

static int mapped_segments(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    EXPECT(maps);
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, maps);) {
        count += strstr(line, "SYSV") != NULL;
    }
    fclose(maps);
    return count;
}

/* What makes small calls in a loop cheap: they set nothing up again. */
static void repeated_calls_reuse_everything(void) {
    Setup s = set_up(MPI_COMM_WORLD, 2, 2, 12);
    square(&s);
    const int64_t communicators = mpi_spy.live_communicators;
    refuses_shared_memory = true;
    for (int call = 0; call < 500; call++) {
        Mirror part = mirror_view(&s.a, 0, call % 12, 12, 12 - call % 12);
        mirror_multiply(s.context, "NT", 1, &part, &part, 0, &s.c);
        mirror_free(&part);
    }
    refuses_shared_memory = false;
    EXPECT_EQUAL(weft_context_get(s.context, WEFT_OPTION_SHARED_MEMORY), 1);
    EXPECT_EQUAL(mpi_spy.live_communicators, communicators);
    EXPECT(mapped_segments() > 0);
    tear_down(&s);
}

static void thousands_of_grids_leave_nothing(void) {
    enum { STRETCHES = 8, GRIDS = 250 };
    const int64_t communicators = mpi_spy.live_communicators;
    const int segments = mapped_segments();
    /* MPI's own pools grow now and then, but a leak shows in every stretch. */
    int64_t least_growth = INT64_MAX;
    for (int stretch = 0; stretch < STRETCHES; stretch++) {
        const int64_t heap = (int64_t)mallinfo2().uordblks;
        for (int number = 0; number < GRIDS; number++) {
            Setup s = set_up(MPI_COMM_WORLD, 1 << number % 3, 4 >> number % 3, 6);
            square(&s);
            tear_down(&s);
        }
        const int64_t growth = (int64_t)mallinfo2().uordblks - heap;
        least_growth = growth < least_growth ? growth : least_growth;
    }
    EXPECT_EQUAL(mpi_spy.live_communicators, communicators);
    EXPECT_EQUAL(mapped_segments(), segments);
    /* The smallest leak would be 32 bytes a grid. */
    EXPECT(least_growth < 16L * GRIDS);
}

int main(void) {
    weft_context *early = NULL;
    expect_refusal(weft_context_create(MPI_COMM_WORLD, &early), WEFT_ERROR_ARGUMENT, "MPI");
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ranks_fail_together();
    bad_handles_are_refused();
    a_refused_segment_falls_back_to_messages();
    halves_do_not_wait_for_each_other();
    counters_are_exact(1);
    counters_are_exact(1400); /* more than 2^32 flops */
    repeated_calls_reuse_everything();
    thousands_of_grids_leave_nothing();
    MPI_Finalize();
    return 0;
}
