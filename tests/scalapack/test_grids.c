/* What the drop-in makes of a program's grids, and what it keeps of them. */
#include "context/context.h"
#include "scalapack/reference.h"
#include "support/expect.h"

#include <dlfcn.h>

enum { RANKS = 6, ORDER = 120, BLOCK = 7 };

static int rank;
static const weft_grid *latest_grid;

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
    test_few_sets_keep_buffers();
    Cblacs_exit(0);
}
