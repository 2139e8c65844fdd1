/* On 256 simulated ranks, four to a host: real results against a triple loop, and each rank's
 * counters against the plan's. */
#include "support/expect.h"
#include "weft_plan.h"

#include <math.h>

enum { RANKS = 256, RANKS_PER_HOST = 4, A = 0, B, C };

typedef struct {
    int grid[2];
    int64_t m, n, k, block;
    weft_op op_a, op_b;
    weft_algorithm algorithm;
    int layers;
} Case;

/* Simulated ranks share this process, and so must not share a generator's state. */
static double value(int operand, int64_t row, int64_t column) {
    uint64_t bits =
        ((uint64_t)row << 32 | (uint64_t)column << 2 | (uint64_t)operand) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
    return (double)(bits >> 11) * 0x1p-52 - 1;
}

static double op_value(int operand, weft_op op, int64_t row, int64_t column) {
    return op == WEFT_OP_N ? value(operand, row, column) : value(operand, column, row);
}

static double *element(const weft_matrix *matrix, int64_t i, int64_t j) {
    return (double *)weft_matrix_data(matrix) + i + j * weft_matrix_stride(matrix);
}

static weft_layout layout_of(const Case *run, int operand) {
    const int64_t rows = operand == B ? run->k : run->m;
    const int64_t columns = operand == A ? run->k : run->n;
    const bool turned = operand != C && (operand == A ? run->op_a : run->op_b) != WEFT_OP_N;
    return (weft_layout){
        turned ? columns : rows, turned ? rows : columns, run->block, run->block, 0, 0, 0, operand};
}

static weft_matrix *make(const Case *run, const weft_grid *grid, int operand) {
    const weft_layout layout = layout_of(run, operand);
    weft_matrix *matrix = NULL;
    EXPECT_OK(weft_matrix_create(grid, WEFT_FLOAT64, &layout, &matrix));
    for (int64_t j = 0; j < weft_matrix_local_columns(matrix); j++) {
        for (int64_t i = 0; i < weft_matrix_local_rows(matrix); i++) {
            *element(matrix, i, j) = value(operand, weft_matrix_global_row(matrix, i),
                                           weft_matrix_global_column(matrix, j));
        }
    }
    return matrix;
}

static void check_result(const Case *run, const weft_matrix *c) {
    for (int64_t j = 0; j < weft_matrix_local_columns(c); j++) {
        for (int64_t i = 0; i < weft_matrix_local_rows(c); i++) {
            const int64_t row = weft_matrix_global_row(c, i);
            const int64_t column = weft_matrix_global_column(c, j);
            double expected = 3 * value(C, row, column);
            for (int64_t l = 0; l < run->k; l++) {
                expected += 2 * op_value(A, run->op_a, row, l) * op_value(B, run->op_b, l, column);
            }
            EXPECT(fabs(*element(c, i, j) - expected) < 1e-11);
        }
    }
}

static void check_counters(const Case *run, const weft_context *context, int rank) {
    static const weft_counter counters[] = {
        WEFT_COUNTER_FLOPS,         WEFT_COUNTER_BYTES_SENT,      WEFT_COUNTER_BYTES_RECEIVED,
        WEFT_COUNTER_MESSAGES_SENT, WEFT_COUNTER_WORKSPACE_BYTES, WEFT_COUNTER_ALGORITHM,
        WEFT_COUNTER_STEPS,         WEFT_COUNTER_LAYERS};
    weft_plan *plan = NULL;
    EXPECT_OK(weft_plan_create(RANKS, RANKS_PER_HOST, &plan));
    EXPECT_OK(weft_plan_set(plan, WEFT_OPTION_ALGORITHM, run->algorithm));
    EXPECT_OK(weft_plan_set(plan, WEFT_OPTION_LAYERS, run->layers));
    for (int operand = A; operand <= C; operand++) {
        const weft_layout layout = layout_of(run, operand);
        EXPECT_OK(weft_plan_operand(plan, (weft_operand)operand, run->grid[0], run->grid[1],
                                    WEFT_ROW_MAJOR, WEFT_FLOAT64, &layout));
    }
    EXPECT_OK(weft_plan_multiply(plan, run->op_a, run->op_b, weft_real(2)));
    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++) {
        EXPECT_EQUAL(weft_counter_read(context, counters[i]),
                     weft_plan_read(plan, rank, counters[i]));
    }
    EXPECT(run->layers == 0 || weft_counter_read(context, WEFT_COUNTER_LAYERS) == run->layers);
    weft_plan_free(plan);
}

static void check_case(const Case *run, weft_context *context, int rank) {
    weft_grid *grid = NULL;
    EXPECT_OK(weft_grid_create(context, run->grid[0], run->grid[1], WEFT_ROW_MAJOR, &grid));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_ALGORITHM, run->algorithm));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_LAYERS, run->layers));
    weft_matrix *matrices[] = {make(run, grid, A), make(run, grid, B), make(run, grid, C)};
    weft_counters_reset(context);
    EXPECT_OK(weft_multiply(context, run->op_a, run->op_b, weft_real(2), matrices[A], matrices[B],
                            weft_real(3), matrices[C]));
    check_result(run, matrices[C]);
    check_counters(run, context, rank);
    for (int operand = A; operand <= C; operand++) {
        weft_matrix_free(matrices[operand]);
    }
    weft_grid_free(grid);
}

int main(int count, char **arguments) {
    static const Case cases[] = {
        {{16, 16}, 150, 130, 70, 4, WEFT_OP_N, WEFT_OP_N, WEFT_ALGORITHM_STATIONARY_C, 0},
        {{16, 16}, 128, 128, 128, 4, WEFT_OP_N, WEFT_OP_N, WEFT_ALGORITHM_LAYERED, 4},
        {{8, 32}, 40, 33, 2000, 8, WEFT_OP_T, WEFT_OP_N, WEFT_ALGORITHM_AUTO, 0},
        {{32, 8}, 300, 9, 70, 5, WEFT_OP_N, WEFT_OP_T, WEFT_ALGORITHM_STATIONARY_A, 0},
        {{15, 17}, 20, 90, 100, 7, WEFT_OP_T, WEFT_OP_T, WEFT_ALGORITHM_STATIONARY_B, 5},
    };
    MPI_Init(&count, &arguments);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    weft_context *context = NULL;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_EQUAL(weft_node(context, WEFT_NODE_RANKS), RANKS_PER_HOST);
    EXPECT_EQUAL(weft_node(context, WEFT_NODE_LEADER), rank - rank % RANKS_PER_HOST);
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_THREADS, 1));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect_context("case %zu", i);
        check_case(&cases[i], context, rank);
    }
    weft_context_free(context);
    MPI_Finalize();
    return 0;
}
