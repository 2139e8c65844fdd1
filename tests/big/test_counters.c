/* Counters stay exact past 2^32. One rank counts products, and two count bytes. */
#include "support/mirror.h"

#include <stdlib.h>

static const int64_t BEYOND_32_BITS = 1L << 32;

/* Blocks of one element make as many products as there are multiplications. */
static void count_block_products(weft_context *context) {
    enum { ORDER = 1630 };
    weft_grid *grid = NULL;
    EXPECT_OK(weft_grid_create(context, 1, 1, WEFT_ROW_MAJOR, &grid));
    int *sizes = test_allocate(ORDER, sizeof *sizes);
    for (int block = 0; block < ORDER; block++) {
        sizes[block] = 1;
    }
    const weft_blocking blocking = {ORDER, sizes, NULL};
    weft_sparse *a = NULL;
    weft_sparse *c = NULL;
    EXPECT_OK(weft_sparse_create(grid, WEFT_FLOAT32, &blocking, &blocking, &a));
    EXPECT_OK(weft_sparse_create(grid, WEFT_FLOAT32, &blocking, &blocking, &c));
    for (int cell = 0; cell < ORDER * ORDER; cell++) {
        EXPECT_OK(weft_sparse_put(a, cell / ORDER, cell % ORDER, &(float){1}));
    }
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, 1L << 30));
    EXPECT_OK(weft_sparse_multiply(context, 'N', 'N', weft_real(1), a, a, weft_real(0), c, 0, 0));
    const int64_t products = (int64_t)ORDER * ORDER * ORDER;
    EXPECT(products > BEYOND_32_BITS);
    EXPECT_EQUAL(weft_shape_read(context, 0, WEFT_SHAPE_PRODUCTS), products);
    EXPECT_EQUAL(weft_shape_read(context, 0, WEFT_SHAPE_FLOPS), 2 * products);
    EXPECT_EQUAL(weft_counter_read(context, WEFT_COUNTER_FLOPS), 2 * products);
    EXPECT(weft_sparse_trace(c).real == ORDER * ORDER);
    weft_sparse_free(a);
    weft_sparse_free(c);
    weft_grid_free(grid);
    free(sizes);
}

/* A matrix goes from the first rank to the second again and again. */
static void count_bytes(weft_context *context, int rank) {
    enum { ORDER = 1024, BYTES = ORDER * ORDER * 8 };
    weft_grid *grid = NULL;
    weft_matrix *ends[2];
    EXPECT_OK(weft_grid_create(context, 1, 2, WEFT_ROW_MAJOR, &grid));
    for (int end = 0; end < 2; end++) {
        weft_layout layout = square_blocks(ORDER, ORDER, ORDER);
        layout.source_column = end;
        EXPECT_OK(weft_matrix_create(grid, WEFT_FLOAT64, &layout, &ends[end]));
    }
    weft_counters_reset(context);
    int64_t bytes = 0;
    for (; bytes <= BEYOND_32_BITS; bytes += BYTES) {
        EXPECT_OK(weft_copy(context, 'N', weft_real(1), ends[0], weft_real(0), ends[1]));
    }
    EXPECT_EQUAL(weft_counter_read(context, WEFT_COUNTER_BYTES_SENT), rank == 0 ? bytes : 0);
    EXPECT_EQUAL(weft_counter_read(context, WEFT_COUNTER_BYTES_RECEIVED), rank == 1 ? bytes : 0);
    weft_matrix_free(ends[0]);
    weft_matrix_free(ends[1]);
    weft_grid_free(grid);
}

int main(void) {
    int provided = 0;
    int rank = 0;
    int ranks = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    weft_context *context = NULL;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    if (ranks == 1) {
        count_block_products(context);
    } else {
        count_bytes(context, rank);
    }
    weft_context_free(context);
    MPI_Finalize();
    return 0;
}
