/* Seeded random multiplies with triangular inputs that hold infinities and NaN. The result is
 * finite exactly where a triple loop over the stored elements is. The environment picks a device.
 */
#include "support/expect.h"
#include "support/values.h"

#include <math.h>

enum { A, B, C, CASES = 120, MOST = 110 };

typedef struct {
    int64_t shape[2];
    weft_structure structure;
    weft_triangle triangle;
    weft_op op;
    double values[MOST][MOST];
    weft_matrix *whole, *view;
} Operand;

static bool is_stored(const Operand *x, int64_t i, int64_t j) {
    return x->structure == WEFT_GENERAL || (x->triangle == WEFT_LOWER ? i >= j : i <= j);
}

static void draw(Operand *x, const weft_grid *grid, weft_type type, int flaws) {
    for (int64_t i = 0; i < x->shape[0]; i++) {
        for (int64_t j = 0; j < x->shape[1]; j++) {
            x->values[i][j] = (double)random_between(1, 7);
        }
    }
    for (; flaws > 0; flaws--) {
        const int64_t row = random_between(0, x->shape[0] - 1);
        x->values[row][random_between(0, x->shape[1] - 1)] = one_in(2) ? INFINITY : NAN;
    }
    const int64_t block = random_between(1, 40);
    const weft_layout layout = {x->shape[0], x->shape[1], block, .block_columns = block};
    EXPECT_OK(weft_matrix_create(grid, type, &layout, &x->whole));
    EXPECT_OK(weft_matrix_view_as(x->whole, x->structure, x->triangle, &x->view));
    for (int64_t j = 0; j < weft_matrix_local_columns(x->whole); j++) {
        for (int64_t i = 0; i < weft_matrix_local_rows(x->whole); i++) {
            value_set(type, weft_matrix_data(x->whole), i + j * weft_matrix_stride(x->whole),
                      x->values[weft_matrix_global_row(x->whole, i)]
                               [weft_matrix_global_column(x->whole, j)]);
        }
    }
}

/* Of op(X). False if the triangle lacks it. */
static bool element_of(const Operand *x, int64_t row, int64_t column, double *value) {
    const int64_t i = x->op == WEFT_OP_N ? row : column;
    const int64_t j = x->op == WEFT_OP_N ? column : row;
    *value = i == j && x->structure == WEFT_UNIT_TRIANGULAR ? 1 : x->values[i][j];
    return is_stored(x, i, j);
}

static double expected_at(const Operand x[3], double beta, int64_t i, int64_t j) {
    if (!is_stored(&x[C], i, j)) {
        return x[C].values[i][j];
    }
    double sum = beta * x[C].values[i][j];
    for (int64_t l = 0; l < x[A].shape[x[A].op == WEFT_OP_N]; l++) {
        double a = 0;
        double b = 0;
        sum += element_of(&x[A], i, l, &a) && element_of(&x[B], l, j, &b) ? a * b : 0;
    }
    return sum;
}

static void check_case(weft_context *context, const weft_grid *grid, weft_type type) {
    static Operand x[3];
    const int64_t m = random_between(1, MOST);
    const int64_t n = random_between(1, MOST);
    const int64_t k = random_between(1, MOST);
    const int64_t shapes[3][2] = {{m, k}, {k, n}, {m, n}};
    const int first = random_below(2);
    for (int operand = A; operand <= C; operand++) {
        const bool is_transposed = operand != C && one_in(2);
        x[operand].op = is_transposed ? WEFT_OP_T : WEFT_OP_N;
        x[operand].shape[0] = shapes[operand][is_transposed];
        x[operand].shape[1] = shapes[operand][!is_transposed];
        x[operand].triangle = one_in(2) ? WEFT_LOWER : WEFT_UPPER;
        x[operand].structure = operand != first && !one_in(3) ? WEFT_GENERAL
                               : operand != C && one_in(3)    ? WEFT_UNIT_TRIANGULAR
                                                              : WEFT_TRIANGULAR;
        draw(&x[operand], grid, type, operand == C ? 0 : random_below(4));
    }
    const double beta = random_below(3);
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_ALGORITHM, random_below(5)));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, one_in(2) ? 0 : 100000));
    EXPECT_OK(weft_multiply(context, x[A].op, x[B].op, weft_real(1), x[A].view, x[B].view,
                            weft_real(beta), x[C].view));
    const weft_matrix *c = x[C].whole;
    for (int64_t j = 0; j < weft_matrix_local_columns(c); j++) {
        for (int64_t i = 0; i < weft_matrix_local_rows(c); i++) {
            const double expected =
                expected_at(x, beta, weft_matrix_global_row(c, i), weft_matrix_global_column(c, j));
            const double complex got =
                value_get(type, weft_matrix_data(c), i + j * weft_matrix_stride(c));
            EXPECT(isfinite(expected) ? got == expected : !isfinite(creal(got)));
        }
    }
    for (int operand = A; operand <= C; operand++) {
        weft_matrix_free(x[operand].view);
        weft_matrix_free(x[operand].whole);
    }
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_grid_create(context, 2, 2, WEFT_ROW_MAJOR, &grid));
    random_seed(1);
    for (int number = 0; number < CASES; number++) {
        expect_context("case %d", number);
        check_case(context, grid, (weft_type)(number % 4));
    }
    EXPECT(weft_context_backend(context) == WEFT_BACKEND_CPU ||
           weft_counter_read(context, WEFT_COUNTER_DEVICE_FLOPS) > 0);
    weft_grid_free(grid);
    weft_context_free(context);
    MPI_Finalize();
    return 0;
}
