/* One float64 multiply on the squarest grid, with modelled arithmetic.
 * usage: simulated_multiply RANKS RANKS_PER_HOST M N K BLOCK BETA ALGORITHM
 * The simulator takes the first two. With "cholesky" for the algorithm, C is factored instead.
 * It prints what ran, its layers, simulated seconds, and all ranks' bytes and messages sent. */
#include "base/integers.h"
#include "costs.h"
#include "rank.h"
#include "support/expect.h"
#include "weft.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static weft_matrix *wrap(const weft_grid *grid, int64_t rows, int64_t columns, int64_t block) {
    const weft_layout layout = {rows, columns, block, block, 0, 0, 0, 0};
    int64_t local_rows = 0;
    int64_t local_columns = 0;
    EXPECT_OK(weft_local_shape(grid, &layout, &local_rows, &local_columns));
    void *elements = rank_reserve(local_rows * local_columns * (int64_t)sizeof(double));
    weft_matrix *matrix = NULL;
    EXPECT_OK(
        weft_matrix_wrap(grid, WEFT_FLOAT64, &layout, elements, larger(local_rows, 1), &matrix));
    return matrix;
}

static weft_algorithm find_algorithm(const char *name) {
    weft_algorithm algorithm = WEFT_ALGORITHM_AUTO;
    while (weft_algorithm_name(algorithm) && strcmp(weft_algorithm_name(algorithm), name) != 0) {
        algorithm++;
    }
    return algorithm;
}

static int squarest_columns(int ranks) {
    int columns = 1;
    for (int divisor = 2; divisor * divisor <= ranks; divisor++) {
        columns = ranks % divisor == 0 ? divisor : columns;
    }
    return columns;
}

static void factor(weft_context *context, const weft_matrix *matrix) {
    weft_matrix *view = NULL;
    EXPECT_OK(weft_matrix_view_as(matrix, WEFT_SYMMETRIC, WEFT_LOWER, &view));
    EXPECT_OK(weft_apply_solver(context, WEFT_CHOLESKY, view, NULL, NULL));
    weft_matrix_free(view);
}

static void measure(weft_context *context, weft_matrix *const matrices[3], double beta,
                    bool factors, int rank) {
    const int64_t shares_memory = weft_context_get(context, WEFT_OPTION_SHARED_MEMORY);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    if (factors) {
        factor(context, matrices[2]);
    } else {
        EXPECT_OK(weft_multiply(context, WEFT_OP_N, WEFT_OP_N, weft_real(1), matrices[0],
                                matrices[1], weft_real(beta), matrices[2]));
    }
    seconds += MPI_Wtime();
    /* If a segment failed, the library would go on without saying so. */
    EXPECT_EQUAL(weft_context_get(context, WEFT_OPTION_SHARED_MEMORY), shares_memory);
    int64_t sent[] = {weft_counter_read(context, WEFT_COUNTER_BYTES_SENT),
                      weft_counter_read(context, WEFT_COUNTER_MESSAGES_SENT)};
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, sent, 2, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) {
        printf(
            "%s %d %.9f %lld %lld\n",
            weft_algorithm_name((weft_algorithm)weft_counter_read(context, WEFT_COUNTER_ALGORITHM)),
            (int)weft_counter_read(context, WEFT_COUNTER_LAYERS), seconds, (long long)sent[0],
            (long long)sent[1]);
    }
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    EXPECT(count == 7);
    setenv("HWLOC_SYNTHETIC", NODE_TOPOLOGY, true);
    int64_t sizes[4];
    for (int i = 0; i < 4; i++) {
        sizes[i] = strtoll(arguments[1 + i], NULL, 10);
    }
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int columns = squarest_columns(ranks);
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_grid_create(context, ranks / columns, columns, WEFT_ROW_MAJOR, &grid));
    weft_matrix *matrices[] = {wrap(grid, sizes[0], sizes[2], sizes[3]),
                               wrap(grid, sizes[2], sizes[1], sizes[3]),
                               wrap(grid, sizes[0], sizes[1], sizes[3])};
    const bool factors = strcmp(arguments[6], "cholesky") == 0;
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_ALGORITHM,
                               factors ? WEFT_ALGORITHM_AUTO : find_algorithm(arguments[6])));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_THREADS, 1));
    measure(context, matrices, strtod(arguments[5], NULL), factors, rank);
    for (int i = 0; i < 3; i++) {
        weft_matrix_free(matrices[i]);
    }
    weft_grid_free(grid);
    weft_context_free(context);
    MPI_Finalize();
    return 0;
}
