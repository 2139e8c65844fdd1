/* The library on a thread with a small stack and floating-point traps. A fault here is a signal. */
#include "support/guest.h"
#include "support/mirror.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 40, BLOCK = 5, ORDER = BLOCKS * BLOCK };

static weft_context *context;
static weft_grid *grid;
static int rank;

static weft_matrix *create(weft_type type, weft_layout layout) {
    weft_matrix *matrix = NULL;
    EXPECT_OK(weft_matrix_create(grid, type, &layout, &matrix));
    return matrix;
}

/* op(A), where each number of A is a signalling NaN of its own. */
static weft_matrix *signalling(weft_type type, weft_op op, int64_t order, int64_t block) {
    weft_matrix *matrix = create(type, square_blocks(order, order, block));
    const int parts = type_is_complex(type) ? 2 : 1;
    for (int64_t j = 0; j < weft_matrix_local_columns(matrix); j++) {
        for (int64_t i = 0; i < weft_matrix_local_rows(matrix) * parts; i++) {
            const int64_t row = weft_matrix_global_row(matrix, i / parts);
            const int64_t column = weft_matrix_global_column(matrix, j);
            const int64_t place = op == WEFT_OP_N ? row + column * order : column + row * order;
            put_signalling_nan(
                type, weft_matrix_data(matrix), i + j * weft_matrix_stride(matrix) * parts,
                (uint32_t)(place * parts + i % parts), op == WEFT_OP_C && i % parts == 1);
        }
    }
    return matrix;
}

static void expect_signalling(weft_matrix *got, weft_op op) {
    const weft_type type = weft_matrix_type(got);
    const weft_layout layout = weft_matrix_layout(got);
    weft_matrix *expected = signalling(type, op, layout.rows, layout.block_rows);
    const int64_t bytes = weft_type_size(type);
    for (int64_t j = 0; j < weft_matrix_local_columns(got); j++) {
        const int64_t start = j * weft_matrix_stride(got) * bytes;
        EXPECT(weft_matrix_local_rows(got) == 0 ||
               memcmp((char *)weft_matrix_data(got) + start,
                      (char *)weft_matrix_data(expected) + start,
                      (size_t)(weft_matrix_local_rows(got) * bytes)) == 0);
    }
    weft_matrix_free(expected);
    weft_matrix_free(got);
}

static void check_dense_copy(weft_type type, weft_op op, int64_t order, int64_t block) {
    expect_context("copy: type %d, %c, order %d, block %d", type, op, (int)order, (int)block);
    weft_matrix *a = signalling(type, WEFT_OP_N, order, block);
    weft_matrix *c = create(type, square_blocks(order, order, 2 * block + 1));
    EXPECT_OK(weft_copy(context, op, weft_real(1), a, weft_real(0), c));
    expect_signalling(c, op);
    weft_matrix_free(a);
}

static weft_sparse *create_sparse(weft_type type) {
    int sizes[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        sizes[i] = BLOCK;
    }
    const weft_blocking blocking = {BLOCKS, sizes, NULL};
    weft_sparse *matrix = NULL;
    EXPECT_OK(weft_sparse_create(grid, type, &blocking, &blocking, &matrix));
    return matrix;
}

static void check_sparse_copy(weft_type type, weft_op op) {
    expect_context("sparse copy: type %d, %c", type, op);
    weft_matrix *dense = signalling(type, WEFT_OP_N, ORDER, 7);
    weft_sparse *a = create_sparse(type);
    weft_sparse *c = create_sparse(type);
    EXPECT_OK(weft_sparse_from_dense(a, dense));
    EXPECT_OK(weft_sparse_add(context, op, weft_real(1), a, weft_real(0), c));
    weft_sparse_filter(c, 1e-9);
    EXPECT_OK(weft_sparse_to_dense(c, dense));
    expect_signalling(dense, op);
    weft_sparse_free(a);
    weft_sparse_free(c);
}

static void check_multiply(weft_type type, int64_t order, weft_algorithm algorithm) {
    expect_context("multiply: type %d, order %d, algorithm %d", type, (int)order, algorithm);
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_ALGORITHM, algorithm));
    Mirror a = mirror_create(grid, type, square_blocks(order, order, 4));
    Mirror c = mirror_create(grid, type, square_blocks(order, order, 3));
    mirror_multiply(context, "TN", 0.5, &a, &a, 2, &c);
    mirror_free(&a);
    mirror_free(&c);
}

/* The product is far from overflow, but not the squared norms that the filter compares. */
static void check_sparse_multiply(double scale, int64_t memory_limit) {
    expect_context("sparse multiply: scale %g, limit %d", scale, (int)memory_limit);
    weft_sparse *a = create_sparse(WEFT_FLOAT64);
    weft_sparse *c = create_sparse(WEFT_FLOAT64);
    Mirror dense = mirror_create(grid, WEFT_FLOAT64, square_blocks(ORDER, ORDER, 7));
    Mirror product = mirror_create(grid, WEFT_FLOAT64, square_blocks(ORDER, ORDER, 7));
    mirror_multiply(context, "NN", 1, &dense, &dense, 0, &product);
    EXPECT_OK(weft_sparse_from_dense(a, dense.matrix));
    EXPECT_OK(weft_sparse_scale(a, weft_real(scale)));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, memory_limit));
    EXPECT_OK(weft_sparse_multiply(context, WEFT_OP_N, WEFT_OP_N, weft_real(1), a, a, weft_real(0),
                                   c, 1e-30, 0));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, 0));
    EXPECT(weft_sparse_norm(c) > scale * scale);
    EXPECT_OK(weft_sparse_scale(c, weft_real(1 / scale / scale)));
    EXPECT_OK(weft_sparse_to_dense(c, product.matrix));
    mirror_check(&product, ORDER);
    mirror_free(&dense);
    mirror_free(&product);
    weft_sparse_free(a);
    weft_sparse_free(c);
}

static void check_file(const char *name) {
    expect_context("%s", name);
    Mirror saved = mirror_create(grid, WEFT_FLOAT64, square_blocks(50, 70, 4));
    Mirror loaded = saved;
    loaded.matrix = create(WEFT_FLOAT32, square_blocks(50, 70, 9));
    EXPECT_OK(weft_matrix_save(saved.matrix, name));
    EXPECT_OK(weft_matrix_load(loaded.matrix, name));
    mirror_check(&loaded, 1);
    weft_matrix_free(loaded.matrix);
    mirror_free(&saved);
}

static void check_refused(const char *text) {
    expect_context("%s", text);
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *file = rank == 0 ? fopen("wrong.mtx", "we") : NULL;
    EXPECT(rank > 0 ||
           (file && fprintf(file, "%%%%MatrixMarket matrix array real general\n%s\n", text) > 0 &&
            fclose(file) == 0));
    MPI_Barrier(MPI_COMM_WORLD);
    weft_matrix *matrix = create(WEFT_FLOAT64, square_blocks(1, 1, 1));
    weft_type type = WEFT_FLOAT64;
    int64_t shape[2];
    EXPECT(weft_file_inspect(context, "wrong.mtx", &type, &shape[0], &shape[1]) != WEFT_OK ||
           weft_matrix_load(matrix, "wrong.mtx") == WEFT_ERROR_READ);
    weft_matrix_free(matrix);
}

static void check_dense(weft_type type) {
    for (int cross_checks = 0; cross_checks <= 1; cross_checks++) {
        EXPECT_OK(weft_context_set(context, WEFT_OPTION_CROSS_CHECK, cross_checks));
        for (const char *op = "NTC"; *op; op++) {
            check_dense_copy(type, (weft_op)*op, 11, 2);
            check_dense_copy(type, (weft_op)*op, 90, 1);
            check_dense_copy(type, (weft_op)*op, 450, 32);
        }
        check_multiply(type, 12, WEFT_ALGORITHM_AUTO);
    }
    for (int algorithm = WEFT_ALGORITHM_LAYERED; algorithm >= 0; algorithm--) {
        check_multiply(type, 70, (weft_algorithm)algorithm);
    }
}

static void check_all(void) {
    int ranks = 0;
    int shape[2];
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (weft_context_create(MPI_COMM_WORLD, &context) == WEFT_ERROR_UNAVAILABLE) {
        exit(SKIPPED); /* WEFT_SIMD names kernels that this processor lacks */
    }
    EXPECT(context && weft_node(context, WEFT_NODE_FREE_BYTES) > 0);
    EXPECT_OK(weft_grid_choose(ranks, WEFT_OP_N, WEFT_OP_N, 999, 999, 999, &shape[0], &shape[1]));
    EXPECT_OK(weft_grid_create(context, shape[0], shape[1], WEFT_ROW_MAJOR, &grid));
    for (weft_type type = WEFT_FLOAT32; type <= WEFT_COMPLEX128; type++) {
        check_dense(type);
        for (const char *op = "NTC"; *op; op++) {
            check_sparse_copy(type, (weft_op)*op);
        }
    }
    check_dense_copy(WEFT_COMPLEX128, WEFT_OP_C, 1500, 64); /* written past the caches */
    check_sparse_multiply(1, 300 << 10);
    check_sparse_multiply(1e25, 0);
    check_file("a.npy");
    check_file("a.mtx.gz");
    check_refused("nan 1\n1");
    check_refused("1 1\n1e999");
    EXPECT(weft_parse_bytes("nan", &(int64_t){0}) == WEFT_ERROR_ARGUMENT);
    EXPECT(weft_parse_bytes("1e999", &(int64_t){0}) == WEFT_ERROR_ARGUMENT);
    weft_grid_free(grid);
    weft_context_free(context);
}

int main(int count, char **arguments) {
    MPI_Init_thread(&count, &arguments, MPI_THREAD_SERIALIZED, &(int){0});
    random_seed(1);
    run_as_guest(check_all, SMALL_STACK);
    MPI_Finalize();
}
