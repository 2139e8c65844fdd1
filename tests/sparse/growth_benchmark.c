/* How the time and memory of building, transposing and multiplying a pattern grow with ten times
 * the blocks. Each size runs in a process of its own, so that no memory is inherited.
 * usage: mpirun growth_benchmark PATTERN BLOCKS. It prints seconds and bytes. */
#include "support/expect.h"
#include "weft.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { DIAGONAL, ARROW, ROW, COLUMN, SCATTERED, SIZES, PATTERNS };
static const char *const names[PATTERNS] = {"diagonal", "arrow",     "row",
                                            "column",   "scattered", "sizes"};

enum { TURNS = 5, MANY_ROWS = 1000000, USUAL_SIZE = 3, MOST_SIZES = 40 };

typedef struct {
    int pattern, blocks, order, rank;
    weft_context *context;
    weft_grid *grid;
} Bench;

static void put(const Bench *bench, weft_sparse *matrix, int row, int column) {
    static const double values[MOST_SIZES * MOST_SIZES] = {1};
    if (weft_sparse_owner(matrix, row, column) == bench->rank) {
        EXPECT_OK(weft_sparse_put(matrix, row, column, values));
    }
}

/* From the last block to the first, which is the worst order for a sorted list. */
static void fill(const Bench *bench, weft_sparse *a, weft_sparse *diagonal) {
    const int pattern = bench->pattern;
    for (int number = bench->blocks - 1; number >= 0; number--) {
        const int i = number * (bench->order / bench->blocks);
        put(bench, diagonal, i, i);
        put(bench, a, pattern == ROW ? 0 : i, pattern == COLUMN ? 0 : i);
        if (pattern == ARROW) {
            put(bench, a, 0, i);
            put(bench, a, i, 0);
        }
    }
}

/* A times a diagonal matrix from either side, which keeps the pattern. */
static double time_turn(const Bench *bench, const weft_blocking *blocking) {
    const weft_scalar one = weft_real(1);
    weft_sparse *matrices[4];
    for (int i = 0; i < 4; i++) {
        EXPECT_OK(weft_sparse_create(bench->grid, WEFT_FLOAT64, blocking, blocking, &matrices[i]));
    }
    const double start = MPI_Wtime();
    fill(bench, matrices[0], matrices[1]);
    EXPECT_OK(weft_sparse_add(bench->context, 'T', one, matrices[0], one, matrices[2]));
    EXPECT_OK(weft_sparse_multiply(bench->context, 'N', 'N', one, matrices[0], matrices[1], one,
                                   matrices[3], 1e-9, 0));
    EXPECT_OK(weft_sparse_multiply(bench->context, 'N', 'T', one, matrices[1], matrices[2], one,
                                   matrices[3], 1e-9, 0));
    const double seconds = MPI_Wtime() - start;
    EXPECT_EQUAL(weft_sparse_local_blocks(matrices[3]), weft_sparse_local_blocks(matrices[0]));
    for (int i = 0; i < 4; i++) {
        weft_sparse_free(matrices[i]);
    }
    return seconds;
}

static double peak_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * (double)usage.ru_maxrss;
}

static void run(const Bench *bench) {
    const double before = peak_bytes();
    int *sizes = test_allocate(bench->order, sizeof *sizes);
    for (int block = 0; block < bench->order; block++) {
        sizes[block] = bench->pattern == SIZES ? 1 + block % MOST_SIZES : USUAL_SIZE;
    }
    double figures[2] = {INFINITY, 0};
    for (int turn = 0; turn < TURNS; turn++) {
        figures[0] =
            fmin(figures[0], time_turn(bench, &(weft_blocking){bench->order, sizes, NULL}));
    }
    figures[1] = peak_bytes() - before;
    MPI_Allreduce(MPI_IN_PLACE, figures, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (bench->rank == 0) {
        printf("%g %g\n", figures[0], figures[1]);
    }
    free(sizes);
}

int main(int count, char **arguments) {
    int ranks = 0;
    Bench bench = {0};
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &bench.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    EXPECT(count == 3);
    while (bench.pattern < PATTERNS && strcmp(names[bench.pattern], arguments[1]) != 0) {
        bench.pattern++;
    }
    bench.blocks = (int)strtol(arguments[2], NULL, 10);
    bench.order = bench.pattern == SCATTERED ? MANY_ROWS : bench.blocks;
    EXPECT(bench.pattern < PATTERNS && bench.blocks > 0 && bench.blocks <= bench.order);
    int shape[2] = {0, 0};
    MPI_Dims_create(ranks, 2, shape);
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &bench.context));
    EXPECT_OK(weft_grid_create(bench.context, shape[1], shape[0], WEFT_ROW_MAJOR, &bench.grid));
    run(&bench);
    weft_grid_free(bench.grid);
    weft_context_free(bench.context);
    MPI_Finalize();
    return 0;
}
