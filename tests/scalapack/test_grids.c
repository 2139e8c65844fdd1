/* What the drop-in makes of a program's grids, and what it keeps of them. */
#include "context/context.h"
#include "scalapack/reference.h"
#include "support/expect.h"

#include <dlfcn.h>

enum { RANKS = 6, ORDER = 120, BLOCK = 7, SMALL = 8 };
enum { KNOWN = 8, FIXED_VALUES = 41 }; /* as docs/scalapack.md says */

static int rank;
static const weft_grid *latest_grid;
static int reductions, reduced_values;

WEFT_API int MPI_Allreduce(const void *own, void *all, int count, MPI_Datatype type,
                           MPI_Op operation, MPI_Comm communicator) {
    reductions++;
    reduced_values += count;
    return PMPI_Allreduce(own, all, count, type, operation, communicator);
}

/* This stands between the drop-in and libweft. */
weft_status weft_matrix_wrap(const weft_grid *grid, weft_type type, const weft_layout *layout,
                             void *data, int64_t stride, weft_matrix **matrix) {
    __typeof__(weft_matrix_wrap) *wrap = NULL;
    *(void **)&wrap = dlsym(RTLD_NEXT, "weft_matrix_wrap");
    latest_grid = grid;
    return wrap(grid, type, layout, data, stride, matrix);
}

/* `ranks` goes by columns. */
static int mapped_grid(const int *ranks, int rows, int columns) {
    int context = 0;
    Cblacs_get(0, 0, &context);
    Cblacs_gridmap(&context, ranks, rows, rows, columns);
    return context;
}

static const weft_grid *transpose_on(int context) {
    static double a[ORDER * ORDER], c[ORDER * ORDER];
    const int descriptor[] = {1, context, ORDER, ORDER, BLOCK, BLOCK, 0, 0, ORDER};
    const int one = 1;
    weft_pdtran(&descriptor[2], &descriptor[3], &(double){1}, a, &one, &one, descriptor,
                &(double){0}, c, &one, &one, descriptor);
    return latest_grid;
}

static void expect_grid(int context, int first_rank, bool is_plain, bool column_major) {
    if (context < 0) {
        return;
    }
    const weft_grid *grid = transpose_on(context);
    int position[2];
    Cblacs_gridinfo(context, &(int){0}, &(int){0}, &position[0], &position[1]);
    EXPECT_EQUAL(grid->position[ROWS], position[0]);
    EXPECT_EQUAL(grid->position[COLUMNS], position[1]);
    EXPECT_EQUAL(grid->context->comm.rank, rank - first_rank);
    EXPECT_EQUAL(!grid->map.cells, is_plain);
    EXPECT_EQUAL(grid->map.column_major, column_major);
    Cblacs_gridexit(context);
}

static void test_order_of_ranks(void) {
    expect_context("the order of ranks");
    expect_grid(grid_of("C", 2, 3), 0, true, true);
    expect_grid(grid_of("R", 2, 3), 0, true, false);
    expect_grid(grid_of("C", 3, 2), 0, true, true);
    expect_grid(mapped_grid((int[]){0, 1, 2, 3, 5, 4}, 2, 3), 0, false, false);
    expect_grid(mapped_grid((int[]){2, 3, 4, 5}, 2, 2), 2, true, true);
    expect_grid(mapped_grid((int[]){2, 4, 3, 5}, 2, 2), 2, true, false);
}

typedef struct {
    int descriptor[9];
    double values[SMALL * SMALL];
} Small;

/* An element that this rank holds has its global number as its value; all else is 0. */
static Small numbered(int context) {
    Small matrix = {.descriptor = {1, context, SMALL, SMALL, 1, 1, 0, 0, SMALL}};
    int shape[2];
    int position[2];
    Cblacs_gridinfo(context, &shape[0], &shape[1], &position[0], &position[1]);
    for (int j = position[1]; context >= 0 && j < SMALL; j += shape[1]) {
        for (int i = position[0]; i < SMALL; i += shape[0]) {
            matrix.values[i / shape[0] + j / shape[1] * SMALL] = 1 + i + j * SMALL;
        }
    }
    return matrix;
}

/* Gives how many grids the ranks had to describe to each other. */
static int copy_between(int from, int to, int all) {
    Small source = numbered(from);
    const Small expected = numbered(to);
    double target[SMALL * SMALL] = {0};
    reductions = reduced_values = 0;
    weft_Cpdgemr2d(SMALL, SMALL, source.values, 1, 1, source.descriptor, target, 1, 1,
                   expected.descriptor, all);
    for (int i = 0; i < SMALL * SMALL; i++) {
        EXPECT(target[i] == expected.values[i]);
    }
    EXPECT_EQUAL(reduced_values, FIXED_VALUES + (reductions - 1) * RANKS);
    return reductions - 1;
}

static void free_grid(int context) {
    if (context >= 0) {
        Cblacs_gridexit(context);
    }
}

static void test_grids_of_copies_are_known(void) {
    expect_context("known grids");
    const int all = grid_of("R", 1, RANKS);
    transpose_on(all);
    const int square = grid_of("C", 2, 2);
    const int pair = mapped_grid((int[]){5, 3}, 1, 2);
    EXPECT_EQUAL(copy_between(square, pair, all), 2);
    EXPECT_EQUAL(copy_between(square, pair, all), 0);
    EXPECT_EQUAL(copy_between(pair, square, all), 0);
    free_grid(pair);

    /* Each takes the number of the one before it. Some ranks cannot tell the two apart. */
    static const int lists[][3] = {{5, 3, 1}, {5, 3, 0}, {5, 0, 3}, {4, 0, 3}, {4, 0, 1}};
    for (int number = 0; number < 20; number++) {
        expect_context("a reused context, number %d", number);
        const int rows = number % 2 ? 1 : 3;
        const int triple = mapped_grid(lists[number / 2 % 5], rows, 3 / rows);
        EXPECT_EQUAL(copy_between(triple, square, all), 1); /* ten grids are too many to know */
        EXPECT_EQUAL(copy_between(square, triple, all), 0);
        free_grid(triple);
    }

    /* The last of the known grids must outlast the arrival of its partner. */
    for (int number = 0; number < 2 * KNOWN; number++) {
        expect_context("a grid that is unused for %d calls", number);
        for (int other = 0; other <= number; other++) {
            const int next = mapped_grid(lists[other % 5], other < 5 ? 1 : 3, other < 5 ? 3 : 1);
            copy_between(next, other < number ? all : square, all);
            free_grid(next);
        }
    }
    free_grid(square);
    free_grid(all);
}

/* Each rank is in 32 sets, whose grids are never freed. */
static void test_few_sets_keep_buffers(void) {
    expect_context("sets of ranks");
    int with_buffers = 0;
    for (int set = 1; set < 1 << RANKS; set++) {
        int ranks[RANKS];
        int count = 0;
        for (int member = 0; member < RANKS; member++) {
            if (set >> member & 1) {
                ranks[count++] = member;
            }
        }
        const int context = mapped_grid(ranks, 1, count);
        if (context >= 0) {
            const weft_context *used = transpose_on(context)->context;
            with_buffers += used->workspace.memory || used->shared_memory;
        }
    }
    EXPECT(with_buffers >= 1 && with_buffers <= 8);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    test_order_of_ranks();
    test_grids_of_copies_are_known();
    test_few_sets_keep_buffers();
    Cblacs_exit(0);
}
