/* Fitting a grid to a problem, by asking the planner about every shape. */
#include "base/integers.h"
#include "base/status.h"
#include "dense/plan/multiply_plan.h"

#include <math.h>

/* Matrices that are distributed finely and evenly stand for any that the caller may make. */
static Distribution model_distribution(const Grid *grid, int64_t rows, int64_t columns,
                                       int64_t block) {
    return (Distribution){
        .grid = grid,
        .dimensions = {
            {axis_make(rows, block, block, 0, grid->shape[ROWS]), BY_GRID_ROW},
            {axis_make(columns, block, block, 0, grid->shape[COLUMNS]), BY_GRID_COLUMN}}};
}

static double multiply_seconds(const Grid *grid, const bool transposed[2],
                               const int64_t sizes[DIMENSIONS]) {
    MultiplyProblem problem = {.type = WEFT_FLOAT64, .transposed = {transposed[A], transposed[B]}};
    for (Operand operand = A; operand < OPERANDS; operand++) {
        problem.operands[operand] =
            model_distribution(grid, sizes[operand_index(&problem, operand, ROWS)],
                               sizes[operand_index(&problem, operand, COLUMNS)], 16);
    }
    const double elements =
        (double)sizes[M] * (double)sizes[N] + (double)(sizes[M] + sizes[N]) * (double)sizes[K];
    const double bytes = fmin(elements * sizeof(double) / grid_size(grid), (double)SATURATED);
    const Machine machine = {grid_size(grid), 1,
                             .memory_limit = weft_default_memory_limit((int64_t)bytes),
                             .hardware = USUAL_HARDWARE};
    MultiplyPlan plan;
    return multiply_plan(&problem, &machine, (Method){0}, &plan) == WEFT_OK ? plan.seconds
                                                                            : INFINITY;
}

/* A copy lasts as long as its largest part, in the source and in the target. Among equals, the
 * fewest partners win: lcm(P, Q) / gcd(P, Q) for a transpose. */
static double copy_price(const Grid *grid, bool transposed, const int64_t sizes[DIMENSIONS]) {
    const int p = grid->shape[ROWS];
    const int q = grid->shape[COLUMNS];
    const int64_t m = divide_up(sizes[M], 16);
    const int64_t n = divide_up(sizes[N], 16);
    const double target = (double)divide_up(m, p) * (double)divide_up(n, q);
    const double source = transposed ? (double)divide_up(n, p) * (double)divide_up(m, q) : target;
    const double classes = (double)least_common_multiple(p, q);
    return (source + target) * (1 + 0.01 * log2(classes * classes / p / q));
}

/* Speed hardly depends on the block, but balance does. */
int64_t weft_block_choose(int64_t rows, int64_t columns, int grid_rows, int grid_columns) {
    enum { LARGEST = 128, SMALLEST = 8 };
    int64_t block = LARGEST;
    for (int d = ROWS; d <= COLUMNS; d++) {
        const int parts = d == ROWS ? grid_rows : grid_columns;
        const double share = (double)(d == ROWS ? rows : columns) / fmax(parts, 1);
        while (block > SMALLEST && parts > 1 &&
               ceil(share / (double)block) * (double)block > 1.02 * share) {
            block /= 2;
        }
    }
    return block;
}

weft_status weft_grid_choose(int ranks, weft_op op_a, weft_op op_b, int64_t m, int64_t n, int64_t k,
                             int *rows, int *columns) {
    if (ranks < 1 || smaller(smaller(m, n), k) < 0 || larger(larger(m, n), k) > WEFT_MAX_EXTENT) {
        return FAIL(WEFT_ERROR_ARGUMENT, "choosing a grid needs a rank, and sizes from 0 to 2^40");
    }
    const bool transposed[2] = {op_a != WEFT_OP_N, op_b != WEFT_OP_N};
    const int64_t sizes[DIMENSIONS] = {larger(m, 1), larger(n, 1), k};
    double best = INFINITY;
    *rows = 1;
    for (int p = 1; p <= ranks; p++) {
        if (ranks % p == 0) {
            const Grid grid = grid_make(p, ranks / p, false, NULL, 0);
            const double price = k > 0 ? multiply_seconds(&grid, transposed, sizes)
                                       : copy_price(&grid, transposed[A], sizes);
            if (price < best) {
                best = price;
                *rows = p;
            }
        }
    }
    *columns = ranks / *rows;
    return WEFT_OK;
}
