/* What a solver needs beside the multiply, on seeded random matrices against plain loops. */
#include "model.h"
#include "support/mirror.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CASES = 160 };

typedef struct {
    weft_context *context;
    weft_grid *grid;
    int shape[2];
    weft_type type;
    Model *a;
    int rows, columns, diagonal;
    bool is_square; /* in its block sizes too */
} Case;

static void expect_near(const Case *x, double complex got, double complex expected) {
    EXPECT(cabs(got - expected) <= 100 * value_tolerance(x->type) * (1 + cabs(expected)));
}

static void *random_vector(weft_type type, int count) {
    void *values = test_allocate(count + 1, weft_type_size(type));
    for (int i = 0; i < count; i++) {
        const double real = random_real();
        value_set(type, values, i, real + random_real() * I);
    }
    return values;
}

static weft_scalar random_scalar(weft_type type) {
    return one_in(6) ? weft_real(0)
                     : (weft_scalar){random_real(), type_is_complex(type) ? random_real() : 0};
}

static void check_description(const Case *x) {
    weft_sparse *like = NULL;
    EXPECT_OK(weft_sparse_create_like(x->a->matrix, &like));
    EXPECT(weft_sparse_grid(like) == x->grid && weft_sparse_type(like) == x->type);
    EXPECT(weft_sparse_rows(like) == x->rows && weft_sparse_columns(like) == x->columns);
    EXPECT_EQUAL(weft_sparse_local_blocks(like), 0);
    const weft_blocking rows = weft_sparse_row_blocking(like);
    const weft_blocking columns = weft_sparse_column_blocking(like);
    EXPECT(rows.count == x->a->rows.count && columns.count == x->a->columns.count);
    EACH_BLOCK(x->a, row, column) {
        EXPECT(rows.sizes[row] == x->a->rows.sizes[row] &&
               columns.sizes[column] == x->a->columns.sizes[column]);
        const bool swaps = model_has_mirror(x->a) && !model_computes(x->a, row, column);
        EXPECT_EQUAL(rows.owners[swaps ? column : row] * x->shape[1] +
                         columns.owners[swaps ? row : column],
                     weft_sparse_owner(x->a->matrix, row, column));
    }
    EXPECT_EQUAL(weft_sparse_structure(like), x->a->form.structure);
    EXPECT_EQUAL(weft_sparse_triangle(like) == WEFT_UPPER,
                 x->a->form.structure && x->a->form.is_upper);
    weft_sparse_free(like);
}

/* B may have other owners or another structure, and then travels. */
static void check_numbers(const Case *x) {
    const Form form = x->is_square && one_in(2) ? random_form() : x->a->form;
    Model *b = model_create(x->grid, x->shape, x->type, &x->a->rows, &x->a->columns,
                            (Texture){.occupancy = 0.5, .form = form});
    double complex dot = 0;
    double largest = 0;
    double bound = 0;
    for (int i = 0; i < x->rows; i++) {
        double sum = 0;
        for (int j = 0; j < x->columns; j++) {
            dot += conj(*model_at(x->a, i, j)) * *model_at(b, i, j);
            largest = fmax(largest, cabs(*model_at(x->a, i, j)));
            sum += cabs(*model_at(x->a, i, j));
        }
        bound = fmax(bound, sum);
    }
    weft_scalar got = {NAN, NAN};
    EXPECT_OK(weft_sparse_dot(x->a->matrix, b->matrix, &got));
    expect_near(x, value_of(got), dot);
    expect_near(x, weft_sparse_largest(x->a->matrix), largest);
    EXPECT_OK(weft_sparse_gershgorin(x->a->matrix, &got.real));
    expect_near(x, got.real, bound);
    model_free(b);
}

static void mark_diagonal_blocks(Model *model) {
    EACH_BLOCK(model, row, column) {
        EACH_ELEMENT(model, row, column, i, j) {
            model->exists[row][column] |= i == j;
        }
    }
}

static void check_diagonal(const Case *x, bool sets) {
    void *values = random_vector(x->type, x->diagonal);
    EXPECT_OK(weft_sparse_get_diagonal(x->a->matrix, values));
    for (int i = 0; i < x->diagonal; i++) {
        EXPECT(value_get(x->type, values, i) == *model_at(x->a, i, i));
    }
    free(values);
    values = random_vector(x->type, x->diagonal);
    weft_scalar shift = {0.5 + random_below(2), type_is_complex(x->type)};
    const weft_structure structure = x->a->form.structure;
    if (structure == WEFT_ANTISYMMETRIC || (structure == WEFT_HERMITIAN && shift.imaginary != 0)) {
        EXPECT_EQUAL(weft_sparse_add_to_diagonal(x->a->matrix, shift), WEFT_ERROR_ARGUMENT);
        EXPECT(x->diagonal == 0 ||
               weft_sparse_set_diagonal(x->a->matrix, values) == WEFT_ERROR_ARGUMENT);
        model_check(x->a, 0);
        const bool is_real = structure == WEFT_HERMITIAN;
        shift = weft_real(is_real * shift.real);
        for (int i = 0; i < x->diagonal; i++) {
            value_set(x->type, values, i, is_real * creal(value_get(x->type, values, i)));
        }
    }
    EXPECT_OK(sets ? weft_sparse_set_diagonal(x->a->matrix, values)
                   : weft_sparse_add_to_diagonal(x->a->matrix, shift));
    for (int i = 0; i < x->diagonal; i++) {
        *model_at(x->a, i, i) =
            sets ? value_get(x->type, values, i) : *model_at(x->a, i, i) + value_of(shift);
    }
    mark_diagonal_blocks(x->a);
    model_check(x->a, 2);
    free(values);
}

/* Nothing that would break a mirror gets through. */
static void check_refusals(const Case *x) {
    weft_sparse *a = x->a->matrix;
    weft_sparse *other = NULL;
    EXPECT_OK(weft_sparse_create_like(a, &other));
    void *factors = random_vector(x->type, x->rows);
    EXPECT_EQUAL(weft_sparse_scale_rows(a, factors), WEFT_ERROR_ARGUMENT);
    EXPECT_EQUAL(weft_sparse_scale_columns(a, factors), WEFT_ERROR_ARGUMENT);
    EXPECT(strstr(weft_error_message(), weft_structure_name(x->a->form.structure)));
    if (x->a->form.structure == WEFT_HERMITIAN && type_is_complex(x->type)) {
        const weft_scalar i = {0, 1};
        const weft_scalar one = weft_real(1);
        EXPECT_EQUAL(weft_sparse_scale(a, i), WEFT_ERROR_ARGUMENT);
        EXPECT_EQUAL(weft_sparse_divide(a, i), WEFT_ERROR_ARGUMENT);
        EXPECT_EQUAL(weft_sparse_add(x->context, 'N', i, other, one, a), WEFT_ERROR_ARGUMENT);
        EXPECT_EQUAL(weft_sparse_add(x->context, 'N', one, other, i, a), WEFT_ERROR_ARGUMENT);
        EXPECT_EQUAL(weft_sparse_multiply(x->context, 'N', 'N', one, other, other, i, a, 0, 0),
                     WEFT_ERROR_ARGUMENT);
        EXPECT(strstr(weft_error_message(), "beta must be real"));
    }
    model_check(x->a, 4);
    free(factors);
    weft_sparse_free(other);
}

static void check_scaling(const Case *x) {
    void *left = random_vector(x->type, x->rows);
    void *right = random_vector(x->type, x->columns);
    EXPECT_OK(weft_sparse_scale_rows(x->a->matrix, left));
    EXPECT_OK(weft_sparse_scale_columns(x->a->matrix, right));
    for (int j = 0; j < x->columns; j++) {
        for (int i = 0; i < x->rows; i++) {
            *model_at(x->a, i, j) *= value_get(x->type, left, i) * value_get(x->type, right, j);
        }
    }
    model_check(x->a, 4);
    free(left);
    free(right);
}

/* The list has blocks twice, and some that exist. */
static void check_reserving(const Case *x, int rank) {
    enum { DRAWS = 200 };
    int rows[DRAWS + 1];
    int columns[DRAWS + 1];
    int count = 0;
    for (int i = 0; i < DRAWS && x->a->rows.count * x->a->columns.count > 0; i++) {
        rows[count] = random_below(x->a->rows.count);
        columns[count] = random_below(x->a->columns.count);
        if (!model_stores(x->a, rows[count], columns[count])) {
            continue;
        }
        x->a->exists[rows[count]][columns[count]] = true;
        count += weft_sparse_owner(x->a->matrix, rows[count], columns[count]) == rank;
    }
    const int64_t before = weft_sparse_local_blocks(x->a->matrix);
    rows[count] = columns[count] = -1;
    EXPECT_EQUAL(weft_sparse_reserve(x->a->matrix, count + 1, rows, columns), WEFT_ERROR_ARGUMENT);
    EXPECT_EQUAL(weft_sparse_local_blocks(x->a->matrix), before);
    EXPECT_OK(weft_sparse_reserve(x->a->matrix, count, rows, columns));
    model_check(x->a, 4);
}

static void check_dense_product(const Case *x, weft_op op) {
    Model *a = model_apply(x->a, op);
    const int m = op == WEFT_OP_N ? x->rows : x->columns;
    const int k = op == WEFT_OP_N ? x->columns : x->rows;
    const int n = random_below(6);
    Mirror right = mirror_create(x->grid, x->type, square_blocks(k, n, random_between(1, 9)));
    Mirror y = mirror_create(x->grid, x->type, square_blocks(m, n, random_between(1, 9)));
    const weft_scalar alpha = random_scalar(x->type);
    const weft_scalar beta = random_scalar(x->type);
    if (value_of(beta) == 0) {
        mirror_fill(&y, NAN);
    }
    EXPECT_OK(weft_sparse_multiply_dense(x->context, op, alpha, x->a->matrix, right.matrix, beta,
                                         y.matrix));
    for (int64_t cell = 0; cell < (int64_t)m * n; cell++) {
        const int i = (int)(cell % m);
        double complex *target = &y.values[i + cell / m * y.stride];
        *target = value_of(beta) == 0 ? 0 : *target * value_of(beta);
        for (int l = 0; l < k; l++) {
            *target +=
                value_of(alpha) * *model_at(a, i, l) * right.values[l + cell / m * right.stride];
        }
    }
    mirror_check(&y, k + 4);
    EXPECT(m == k || weft_sparse_multiply_dense(x->context, op, alpha, x->a->matrix, y.matrix, beta,
                                                right.matrix) == WEFT_ERROR_ARGUMENT);
    mirror_free(&right);
    mirror_free(&y);
    model_free(a);
}

static void check_nan_is_seen(const Case *x) {
    void *values = test_allocate(x->diagonal + 1, weft_type_size(x->type));
    value_set(x->type, values, x->diagonal / 2, NAN);
    EXPECT_OK(weft_sparse_set_diagonal(x->a->matrix, values));
    double bound = 0;
    EXPECT_OK(weft_sparse_gershgorin(x->a->matrix, &bound));
    EXPECT(x->diagonal == 0 || (isnan(bound) && isnan(weft_sparse_largest(x->a->matrix))));
    free(values);
}

static void check_case(Case x, int number, int rank, int ranks) {
    static const weft_op ops[] = {WEFT_OP_N, WEFT_OP_T, WEFT_OP_C};
    random_seed((uint64_t)number);
    expect_context("case %d on %d ranks", number, ranks);
    x.type = (weft_type)(number % 4);
    x.shape[0] = (int)random_between(1, ranks);
    x.shape[1] = ranks / x.shape[0];
    EXPECT_OK(weft_context_set(x.context, WEFT_OPTION_THREADS, one_in(4) ? 3 : 1));
    EXPECT_OK(weft_grid_create(x.context, x.shape[0], x.shape[1], WEFT_ROW_MAJOR, &x.grid));
    const Cut rows = random_cut(random_below(24), 0, 11, 1 + random_below(4));
    x.is_square = !one_in(4);
    const Form form = x.is_square ? random_form() : (Form){0};
    const Cut columns = x.is_square ? rows : random_cut(random_below(24), 0, 11, 3);
    x.a = model_create(x.grid, x.shape, x.type, &rows, &columns,
                       (Texture){.occupancy = 0.3, .form = form});
    x.rows = rows.starts[rows.count];
    x.columns = columns.starts[columns.count];
    x.diagonal = x.rows < x.columns ? x.rows : x.columns;
    check_description(&x);
    check_numbers(&x);
    check_dense_product(&x, ops[number % 3]);
    check_diagonal(&x, number / 4 % 2);
    (model_has_mirror(x.a) ? check_refusals : check_scaling)(&x);
    check_reserving(&x, rank);
    if (form.structure != WEFT_ANTISYMMETRIC) {
        check_nan_is_seen(&x);
    }
    model_free(x.a);
    weft_grid_free(x.grid);
}

/* Cyclic owners would give one of three parts all of the 13s. */
static void check_balance(void) {
    enum { COUNT = 301 };
    int sizes[COUNT];
    int owners[COUNT];
    for (int block = 0; block < COUNT; block++) {
        sizes[block] = block % 3 == 0 ? 13 : 5;
    }
    for (int parts = 1; parts <= 7; parts++) {
        EXPECT_OK(weft_sparse_balance(COUNT, sizes, parts, owners));
        int shares[7] = {0};
        for (int block = 0; block < COUNT; block++) {
            EXPECT(owners[block] >= 0 && owners[block] < parts);
            shares[owners[block]] += sizes[block];
        }
        for (int part = 1; part < parts; part++) {
            EXPECT(abs(shares[part] - shares[0]) <= 13);
        }
    }
    EXPECT_EQUAL(weft_sparse_balance(COUNT, sizes, 0, owners), WEFT_ERROR_ARGUMENT);
}

static void check_creation_is_refused(weft_context *context) {
    weft_grid *grid = NULL;
    weft_sparse *a = NULL;
    EXPECT_OK(weft_grid_create(context, 1, 1, WEFT_ROW_MAJOR, &grid));
    const weft_blocking rows = {2, (int[]){1, 2}, NULL};
    const weft_blocking columns = {2, (int[]){2, 1}, NULL};
    EXPECT(weft_sparse_create_as(grid, WEFT_FLOAT64, &rows, &columns, WEFT_SYMMETRIC, 'U', &a));
    EXPECT(strstr(weft_error_message(), "same block sizes"));
    EXPECT(weft_sparse_create_as(grid, WEFT_FLOAT64, &rows, &rows, WEFT_UNIT_TRIANGULAR, 'U', &a));
    EXPECT(strstr(weft_error_message(), "cannot be unit-triangular"));
    EXPECT(weft_sparse_create_as(grid, WEFT_FLOAT64, &rows, &rows, WEFT_SYMMETRIC, 0, &a) && !a);
    weft_grid_free(grid);
}

/* A full symmetric result takes half the flops and its diagonal's, on every rank alike. Contiguous
 * owners would leave a rank idle if it kept a triangle. */
static void check_half_the_flops(weft_context *context, int rank, int ranks) {
    enum { COUNT = 60, SIZE = 2 };
    const int shape[2] = {ranks > 1 ? 2 : 1, ranks > 1 ? ranks / 2 : 1};
    int sizes[COUNT];
    int owners[2][COUNT];
    for (int block = 0; block < COUNT; block++) {
        sizes[block] = SIZE;
        owners[0][block] = block * shape[0] / COUNT;
        owners[1][block] = block * shape[1] / COUNT;
    }
    weft_grid *grid = NULL;
    weft_sparse *a = NULL;
    weft_sparse *c = NULL;
    EXPECT_OK(weft_grid_create(context, shape[0], shape[1], WEFT_ROW_MAJOR, &grid));
    EXPECT_OK(weft_sparse_create_as(grid, WEFT_FLOAT64, &(weft_blocking){COUNT, sizes, owners[0]},
                                    &(weft_blocking){COUNT, sizes, owners[1]}, WEFT_SYMMETRIC,
                                    WEFT_UPPER, &a));
    EXPECT_OK(weft_sparse_create_like(a, &c));
    for (int column = 0; column < COUNT; column++) {
        for (int row = 0; row <= column; row++) {
            EXPECT(weft_sparse_owner(a, row, column) != rank ||
                   !weft_sparse_put(a, row, column, NULL));
        }
    }
    weft_counters_reset(context);
    EXPECT_OK(weft_sparse_multiply(context, 'N', 'N', weft_real(1), a, a, weft_real(0), c, 0, 0));
    const double share = 2.0 * SIZE * SIZE * SIZE * COUNT * COUNT * (COUNT + 1) / 2 / ranks;
    EXPECT(fabs((double)weft_counter_read(context, WEFT_COUNTER_FLOPS) / share - 1) < 0.04);
    weft_sparse_free(a);
    weft_sparse_free(c);
    weft_grid_free(grid);
}

int main(void) {
    int provided = 0;
    int rank = 0;
    int ranks = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    check_balance();
    Case x = {0};
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &x.context));
    check_creation_is_refused(x.context);
    check_half_the_flops(x.context, rank, ranks);
    for (int number = 0; number < CASES; number++) {
        check_case(x, number, rank, ranks);
    }
    weft_context_free(x.context);
    MPI_Finalize();
    return 0;
}
