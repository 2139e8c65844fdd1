/* Norms and the filter on data whose squares lie beyond float or double. Long double holds them. */
#include "support/expect.h"
#include "weft.h"

#include <float.h>
#include <math.h>

enum { BLOCKS = 2, SIZE = 3, AREA = SIZE * SIZE };

static weft_context *context;
static weft_grid *grid;
static int rank;

/* A diagonal of two blocks, one for each rank. */
typedef struct {
    weft_sparse *matrix;
    double values[BLOCKS][AREA];
} Diagonal;

static Diagonal make(double first_scale, double second_scale) {
    const weft_blocking blocking = {BLOCKS, (int[]){SIZE, SIZE}, NULL};
    Diagonal made = {0};
    EXPECT_OK(weft_sparse_create(grid, WEFT_FLOAT64, &blocking, &blocking, &made.matrix));
    for (int i = 0; i < BLOCKS * AREA; i++) {
        made.values[i / AREA][i % AREA] =
            (i < AREA ? first_scale : second_scale) * (1 + (double)random_below(1000) / 1000);
    }
    EXPECT_OK(weft_sparse_put(made.matrix, rank, rank, made.values[rank]));
    return made;
}

static void check_norm(double first_scale, double second_scale) {
    expect_context("the norm of %g and %g", first_scale, second_scale);
    const Diagonal a = make(first_scale, second_scale);
    long double sum = 0;
    for (int i = 0; i < BLOCKS * AREA; i++) {
        sum += (long double)a.values[i / AREA][i % AREA] * a.values[i / AREA][i % AREA];
    }
    const double expected = (double)sqrtl(sum);
    const double norm = weft_sparse_norm(a.matrix);
    EXPECT(isnan(expected) ? isnan(norm)
                           : norm == expected || fabs(norm / expected - 1) < 8 * DBL_EPSILON);
    weft_sparse_free(a.matrix);
}

/* The first block has a norm of 3 to 6 times its scale, and the second a tenth of that. */
static void check_filter(double scale) {
    expect_context("a filter at %g", scale);
    const Diagonal a = make(scale, scale / 10);
    weft_sparse_filter(a.matrix, scale);
    EXPECT_EQUAL(weft_sparse_local_blocks(a.matrix), rank == 0);
    weft_sparse_free(a.matrix);
}

static void check_product(double alpha, double a_scale, double b_scale) {
    expect_context("%g times %g times %g", alpha, a_scale, b_scale);
    const Diagonal a = make(a_scale, a_scale);
    const Diagonal b = make(b_scale, b_scale);
    const Diagonal c = make(1, 1);
    const double eps = (double)(1e-10L * alpha * a_scale * b_scale);
    EXPECT_OK(weft_sparse_multiply(context, 'N', 'N', weft_real(alpha), a.matrix, b.matrix,
                                   weft_real(0), c.matrix, eps, 0));
    weft_block block = {0};
    EXPECT(weft_sparse_next(c.matrix, &block));
    for (int i = 0; i < AREA; i++) {
        long double sum = 0;
        for (int l = 0; l < SIZE; l++) {
            sum += (long double)a.values[rank][i % SIZE + l * SIZE] *
                   b.values[rank][l + i / SIZE * SIZE];
        }
        EXPECT(fabsl(((double *)block.values)[i] - alpha * sum) < 2 * eps);
    }
    weft_sparse_free(a.matrix);
    weft_sparse_free(b.matrix);
    weft_sparse_free(c.matrix);
}

int main(void) {
    static const double scales[] = {1e-300, 1e-170, 1e-136, 1e-24, 1, 1e24, 1e135, 1e160, 1e300};
    static const double factors[] = {1e-100, 1e-24, 1e-12, 1, 1e12, 1e18, 1e24, 1e100};
    enum { SCALES = sizeof scales / sizeof *scales, FACTORS = sizeof factors / sizeof *factors };
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_grid_create(context, BLOCKS, 1, WEFT_ROW_MAJOR, &grid));
    for (int i = 0; i < SCALES * SCALES; i++) {
        check_norm(scales[i / SCALES], scales[i % SCALES]);
    }
    check_norm(0, 0);
    check_norm(INFINITY, 1);
    check_norm(INFINITY, NAN);
    for (int i = 0; i < SCALES; i++) {
        check_filter(scales[i]);
    }
    for (int i = 0; i < FACTORS * FACTORS * FACTORS; i++) {
        check_product(factors[i % FACTORS], factors[i / FACTORS % FACTORS],
                      factors[i / FACTORS / FACTORS]);
    }
    check_product(1e150, 1e-170, 1e15);
    check_product(1e-170, 1e160, 1);
    weft_grid_free(grid);
    weft_context_free(context);
    MPI_Finalize();
    return 0;
}
