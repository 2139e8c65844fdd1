/* What the solvers refuse, what they send, what a failed pivot leaves behind, and that a kept list
 * of steps serves other matrices. Their results are in test_random.c. */
#include "support/expect.h"
#include "weft_plan.h"

#include <math.h>
#include <string.h>

enum { ORDER = 400, BAD = 300 };

static weft_context *context;

static double *element(const weft_matrix *matrix, int64_t i, int64_t j) {
    return (double *)weft_matrix_data(matrix) + i + j * weft_matrix_stride(matrix);
}

/* With min(i, j) + 1 at (i, j), it is the square of a triangle of ones. */
static void fill(const weft_matrix *matrix, double at_bad) {
    for (int64_t j = 0; j < weft_matrix_local_columns(matrix); j++) {
        for (int64_t i = 0; i < weft_matrix_local_rows(matrix); i++) {
            const int64_t row = weft_matrix_global_row(matrix, i);
            const int64_t column = weft_matrix_global_column(matrix, j);
            *element(matrix, i, j) =
                row == BAD && column == BAD ? at_bad : (double)(row < column ? row : column) + 1;
        }
    }
}

/* The lower triangle holds ones before `end` and is finite. The upper is as it was filled. */
static void expect_factor(const weft_matrix *matrix, int64_t end) {
    for (int64_t j = 0; j < weft_matrix_local_columns(matrix); j++) {
        for (int64_t i = 0; i < weft_matrix_local_rows(matrix); i++) {
            const int64_t row = weft_matrix_global_row(matrix, i);
            const bool is_above = row < weft_matrix_global_column(matrix, j);
            EXPECT(is_above ? *element(matrix, i, j) == (double)row + 1
                            : row >= end || *element(matrix, i, j) == 1);
            EXPECT(isfinite(*element(matrix, i, j)));
        }
    }
}

static void expect_failure(weft_solver solver, weft_matrix *a, const weft_matrix *factor,
                           int64_t pivot, const char *words) {
    int64_t failed_at = 0;
    expect_context("%s", words);
    EXPECT_EQUAL(weft_apply_solver(context, solver, a, factor, &failed_at),
                 pivot < 0 ? WEFT_ERROR_ARGUMENT : WEFT_ERROR_PIVOT);
    EXPECT_EQUAL(failed_at, pivot);
    EXPECT(strstr(weft_error_message(), words));
}

/* The grid, the matrix and the workspace are new, and only the layout is that of an earlier call.
 * The counters must be a plan's, which outlasts its operand. */
static void check_call_again(const weft_layout *layout, int rank) {
    static const weft_counter counters[] = {WEFT_COUNTER_FLOPS, WEFT_COUNTER_EXECUTED_FLOPS,
                                            WEFT_COUNTER_BYTES_SENT, WEFT_COUNTER_STEPS};
    weft_grid *grid = NULL;
    weft_matrix *a = NULL;
    weft_matrix *view = NULL;
    weft_context_trim(context);
    EXPECT_OK(weft_grid_create(context, 2, 2, WEFT_ROW_MAJOR, &grid));
    EXPECT_OK(weft_matrix_create(grid, WEFT_FLOAT64, layout, &a));
    EXPECT_OK(weft_matrix_view_as(a, WEFT_SYMMETRIC, WEFT_LOWER, &view));
    fill(a, BAD + 1);
    weft_counters_reset(context);
    EXPECT_OK(weft_apply_solver(context, WEFT_CHOLESKY, view, NULL, NULL));
    expect_factor(a, ORDER);

    weft_plan *plan = NULL;
    EXPECT_OK(weft_plan_create(5, (int)weft_node(context, WEFT_NODE_RANKS), &plan));
    EXPECT_OK(weft_plan_operand(plan, WEFT_OPERAND_C, 2, 2, WEFT_ROW_MAJOR, WEFT_FLOAT64, layout));
    EXPECT_OK(weft_plan_view_as(plan, WEFT_OPERAND_C, WEFT_SYMMETRIC, WEFT_LOWER));
    EXPECT_OK(weft_plan_apply_solver(plan, WEFT_CHOLESKY, WEFT_OPERAND_C));
    EXPECT_OK(weft_plan_operand(plan, WEFT_OPERAND_C, 5, 1, WEFT_ROW_MAJOR, WEFT_FLOAT32, layout));
    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++) {
        EXPECT_EQUAL(weft_counter_read(context, counters[i]),
                     weft_plan_read(plan, rank, counters[i]));
    }
    weft_plan_free(plan);
    weft_matrix_free(view);
    weft_matrix_free(a);
    weft_grid_free(grid);
}

/* A ScaLAPACK program may compute alpha on each rank, with different last bits. */
static void check_unequal_scalars(const weft_matrix *l, weft_matrix *b, int rank) {
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_CROSS_CHECK, 0));
    for (int call = 0; call < 3; call++) {
        fill(b, BAD + 1);
        const double alpha = 2 + (rank == 1 ? call * 0x1p-51 : 0) + (call == 2);
        EXPECT_OK(weft_solve(context, WEFT_LEFT, WEFT_OP_N, weft_real(alpha), l, b));
        const bool has_first_row = weft_matrix_data(b) && weft_matrix_global_row(b, 0) == 0;
        EXPECT(!has_first_row || fabs(*element(b, 0, 0) - alpha) < 1e-14);
    }
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_CROSS_CHECK, 1));
}

/* The reciprocal of the second element overflows, which is nothing to the first. */
static void check_tiny_diagonal(const weft_grid *grid, weft_triangle triangle) {
    double values[] = {1, 0, 0, 1e-310};
    weft_matrix *a = NULL;
    weft_matrix *view = NULL;
    EXPECT_OK(weft_matrix_wrap(grid, WEFT_FLOAT64, &(weft_layout){2, 2, 2, .block_columns = 2},
                               values, 2, &a));
    EXPECT_OK(weft_matrix_view_as(a, WEFT_TRIANGULAR, triangle, &view));
    EXPECT_OK(weft_apply_solver(context, WEFT_INVERT_TRIANGLE, view, NULL, NULL));
    EXPECT(!weft_matrix_data(a) || (values[0] == 1 && isinf(values[3])));
    weft_matrix_free(view);
    weft_matrix_free(a);
}

/* The elements that two ranks send in all, across a network. */
static double planned_traffic(weft_solver solver, int grid_rows, int64_t order, int64_t sides,
                              int64_t block) {
    weft_plan *plan = NULL;
    EXPECT_OK(weft_plan_create(2, 1, &plan));
    const bool solves = solver == WEFT_CHOLESKY_SOLVE;
    const weft_operand triangle = solves ? WEFT_OPERAND_A : WEFT_OPERAND_C;
    weft_layout layout = {order, sides, block, .block_columns = block};
    EXPECT_OK(weft_plan_operand(plan, WEFT_OPERAND_C, grid_rows, 2 / grid_rows, WEFT_ROW_MAJOR,
                                WEFT_FLOAT64, &layout));
    layout.columns = order;
    EXPECT_OK(weft_plan_operand(plan, triangle, grid_rows, 2 / grid_rows, WEFT_ROW_MAJOR,
                                WEFT_FLOAT64, &layout));
    EXPECT_OK(weft_plan_view_as(
        plan, triangle, solver == WEFT_CHOLESKY ? WEFT_SYMMETRIC : WEFT_TRIANGULAR, WEFT_LOWER));
    EXPECT_OK(weft_plan_apply_solver(plan, solver, triangle));
    const int64_t bytes = weft_plan_read(plan, 0, WEFT_COUNTER_BYTES_SENT) +
                          weft_plan_read(plan, 1, WEFT_COUNTER_BYTES_SENT);
    weft_plan_free(plan);
    return (double)bytes / sizeof(double);
}

static void check_traffic(int grid_rows) {
    const weft_solver in_place[] = {WEFT_CHOLESKY, WEFT_INVERT_TRIANGLE, WEFT_SQUARE_TRIANGLE};
    for (int i = 0; i < 3; i++) { /* each element of the triangle crosses once */
        EXPECT(planned_traffic(in_place[i], grid_rows, 3000, 3000, 64) <= 1.05 * 3000 * 3000 / 2);
    }
    /* One right-hand side travels, and the triangle does not. */
    EXPECT(planned_traffic(WEFT_CHOLESKY_SOLVE, grid_rows, 3000, 1, 64) <= 5 * 3000);
    /* Half of many right-hand sides go to the other rank and back, once for both solves. */
    EXPECT(planned_traffic(WEFT_CHOLESKY_SOLVE, grid_rows, 200, 8000, 4) <= 1.05 * 200 * 8000);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    weft_grid *grid = NULL;
    enum { A, OTHER, SYMMETRIC, LOWER, OTHER_UPPER, MATRICES };
    weft_matrix *m[MATRICES];
    const weft_layout layout = {ORDER, ORDER, 7, 5, 0, 0, 1, 0};
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_THREADS, 1));
    EXPECT_OK(weft_grid_create(context, 2, 2, WEFT_ROW_MAJOR, &grid)); /* one rank is outside */
    EXPECT_OK(weft_matrix_create(grid, WEFT_FLOAT64, &layout, &m[A]));
    EXPECT_OK(weft_matrix_create(grid, WEFT_FLOAT64, &layout, &m[OTHER]));
    EXPECT_OK(weft_matrix_view_as(m[A], WEFT_SYMMETRIC, WEFT_LOWER, &m[SYMMETRIC]));
    EXPECT_OK(weft_matrix_view_as(m[A], WEFT_TRIANGULAR, WEFT_LOWER, &m[LOWER]));
    EXPECT_OK(weft_matrix_view_as(m[OTHER], WEFT_TRIANGULAR, WEFT_UPPER, &m[OTHER_UPPER]));

    fill(m[A], 0);
    expect_failure(WEFT_CHOLESKY, m[A], NULL, -1, "must be Hermitian");
    expect_failure(WEFT_CHOLESKY, rank == 1 ? NULL : m[SYMMETRIC], NULL, -1, "NULL on rank 1");
    expect_failure(WEFT_CHOLESKY_SOLVE, m[A], m[LOWER], -1, "overlaps");
    expect_failure(WEFT_CHOLESKY_SOLVE, m[A], m[OTHER], -1, "must be triangular");
    expect_failure(WEFT_REDUCE_BY_FACTOR, m[SYMMETRIC], m[OTHER_UPPER], -1, "same triangle");
    expect_failure((weft_solver)99, m[LOWER], NULL, -1, "no solver 99");
    expect_failure(WEFT_CHOLESKY_INVERT, m[LOWER], NULL, BAD, "singular");
    expect_failure(WEFT_CHOLESKY, m[SYMMETRIC], NULL, BAD, "order 301");
    expect_factor(m[A], BAD);

    fill(m[A], BAD + 1);
    EXPECT_OK(weft_apply_solver(context, WEFT_CHOLESKY, m[SYMMETRIC], NULL, NULL));
    expect_factor(m[A], ORDER);

    check_unequal_scalars(m[LOWER], m[OTHER], rank);
    check_call_again(&layout, rank);
    check_tiny_diagonal(grid, WEFT_LOWER);
    check_tiny_diagonal(grid, WEFT_UPPER);
    check_traffic(1 + rank % 2);

    for (int i = MATRICES - 1; i >= 0; i--) {
        weft_matrix_free(m[i]);
    }
    weft_grid_free(grid);
    weft_context_free(context);
    MPI_Finalize();
}
