/* One float64 multiply on the squarest grid, with modelled arithmetic.
 * usage: simulated_multiply M N K BLOCK ALGORITHM
 * It prints what ran, its layers, simulated seconds, mean bytes sent. */
#include "modelled.h"
#include "support/expect.h"
#include "weft.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static weft_matrix *wrap(const weft_grid *grid, int64_t rows, int64_t columns, int64_t block,
                         int number) {
    const weft_layout layout = {rows, columns, block, block, 0, 0, 0, 0};
    int64_t local_rows = 0;
    int64_t local_columns = 0;
    EXPECT_OK(weft_local_shape(grid, &layout, &local_rows, &local_columns));
    /* Nothing reads the elements, so their addresses only have to be far apart. */
    static char origin;
    weft_matrix *matrix = NULL;
    EXPECT_OK(weft_matrix_wrap(grid, WEFT_FLOAT64, &layout, &origin + ((int64_t)number << 40),
                               local_rows, &matrix));
    return matrix;
}

static weft_algorithm find_algorithm(const char *name) {
    weft_algorithm algorithm = WEFT_ALGORITHM_AUTO;
    while (weft_algorithm_name(algorithm) && strcmp(weft_algorithm_name(algorithm), name) != 0) {
        algorithm++;
    }
    return algorithm;
}

static void measure(weft_context *context, weft_matrix *const matrices[3], int rank, int ranks) {
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    EXPECT_OK(weft_multiply(context, WEFT_OP_N, WEFT_OP_N, weft_real(1), matrices[0], matrices[1],
                            weft_real(0), matrices[2]));
    modelled_settle(weft_counter_read(context, WEFT_COUNTER_MESSAGES_SENT));
    seconds += MPI_Wtime();
    int64_t sent = weft_counter_read(context, WEFT_COUNTER_BYTES_SENT);
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &sent, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) {
        printf(
            "%s %d %.9f %lld\n",
            weft_algorithm_name((weft_algorithm)weft_counter_read(context, WEFT_COUNTER_ALGORITHM)),
            (int)weft_counter_read(context, WEFT_COUNTER_LAYERS), seconds,
            (long long)(sent / ranks));
    }
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    EXPECT(count == 6);
    int64_t sizes[4];
    for (int i = 0; i < 4; i++) {
        sizes[i] = strtoll(arguments[1 + i], NULL, 10);
    }
    int rank = 0;
    int ranks = 0;
    int shape[2] = {0, 0};
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, shape);
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_grid_create(context, shape[0], shape[1], WEFT_ROW_MAJOR, &grid));
    weft_matrix *matrices[] = {wrap(grid, sizes[0], sizes[2], sizes[3], 0),
                               wrap(grid, sizes[2], sizes[1], sizes[3], 1),
                               wrap(grid, sizes[0], sizes[1], sizes[3], 2)};
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_ALGORITHM, find_algorithm(arguments[5])));
    measure(context, matrices, rank, ranks);
    for (int i = 0; i < 3; i++) {
        weft_matrix_free(matrices[i]);
    }
    weft_grid_free(grid);
    weft_context_free(context);
    MPI_Finalize();
    return 0;
}
