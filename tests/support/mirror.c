#include "support/mirror.h"

#include <stdlib.h>

static double complex *at(const Mirror *mirror, int64_t i, int64_t j) {
    return &mirror->values[i + j * mirror->stride];
}

static double complex of_op(const Mirror *mirror, weft_op op, int64_t i, int64_t j) {
    const double complex value = op == WEFT_OP_N ? *at(mirror, i, j) : *at(mirror, j, i);
    return op == WEFT_OP_C ? conj(value) : value;
}

/* With `terms` below 0 it copies the whole form into the distributed one instead of comparing. */
static void visit_local(const Mirror *mirror, int64_t terms) {
    const weft_matrix *matrix = mirror->matrix;
    const weft_type type = weft_matrix_type(matrix);
    for (int64_t j = 0; j < weft_matrix_local_columns(matrix); j++) {
        for (int64_t i = 0; i < weft_matrix_local_rows(matrix); i++) {
            const int64_t index = i + j * weft_matrix_stride(matrix);
            const double complex value = *at(mirror, weft_matrix_global_row(matrix, i),
                                             weft_matrix_global_column(matrix, j));
            if (terms < 0) {
                value_set(type, weft_matrix_data(matrix), index, value);
            } else {
                EXPECT(cabs(value_get(type, weft_matrix_data(matrix), index) - value) <=
                       value_tolerance(type) * (double)(terms + 2) * (1 + cabs(value)));
            }
        }
    }
}

Mirror mirror_create(const weft_grid *grid, weft_type type, weft_layout layout) {
    Mirror mirror = {.values = test_allocate(layout.rows * layout.columns, sizeof(double complex)),
                     .rows = layout.rows,
                     .columns = layout.columns,
                     .stride = layout.rows};
    EXPECT_OK(weft_matrix_create(grid, type, &layout, &mirror.matrix));
    for (int64_t i = 0; i < layout.rows * layout.columns; i++) {
        mirror.values[i] =
            (float)random_real() + (type_is_complex(type) ? (float)random_real() * I : 0);
    }
    visit_local(&mirror, -1);
    return mirror;
}

Mirror mirror_view(const Mirror *parent, int64_t row, int64_t column, int64_t rows,
                   int64_t columns) {
    Mirror view = {NULL, at(parent, row, column), rows, columns, parent->stride, true};
    EXPECT_OK(weft_matrix_view(parent->matrix, row, column, rows, columns, &view.matrix));
    return view;
}

void mirror_free(Mirror *mirror) {
    weft_matrix_free(mirror->matrix);
    free(mirror->is_view ? NULL : mirror->values);
}

void mirror_fill(const Mirror *mirror, double value) {
    for (int64_t n = 0; n < mirror->rows * mirror->columns; n++) {
        *at(mirror, n % mirror->rows, n / mirror->rows) = value;
    }
    visit_local(mirror, -1);
}

void mirror_check(const Mirror *mirror, int64_t terms) {
    visit_local(mirror, terms);
}

void mirror_multiply(weft_context *context, const char *ops, double alpha, const Mirror *a,
                     const Mirror *b, double beta, const Mirror *c) {
    const int64_t k = alpha == 0 ? 0 : ops[0] == 'N' ? a->columns : a->rows;
    for (int64_t j = 0; j < c->columns; j++) {
        for (int64_t i = 0; i < c->rows; i++) {
            double complex sum = 0;
            for (int64_t l = 0; l < k; l++) {
                sum += of_op(a, ops[0], i, l) * of_op(b, ops[1], l, j);
            }
            *at(c, i, j) = alpha * sum + (beta == 0 ? 0 : beta * *at(c, i, j));
        }
    }
    EXPECT_OK(weft_multiply(context, ops[0], ops[1], weft_real(alpha), a->matrix, b->matrix,
                            weft_real(beta), c->matrix));
    mirror_check(c, k);
}

void mirror_copy(weft_context *context, weft_op op, double alpha, const Mirror *a, double beta,
                 const Mirror *c) {
    for (int64_t j = 0; j < c->columns; j++) {
        for (int64_t i = 0; i < c->rows; i++) {
            *at(c, i, j) = (alpha == 0 ? 0 : alpha * of_op(a, op, i, j)) +
                           (beta == 0 ? 0 : beta * *at(c, i, j));
        }
    }
    EXPECT_OK(weft_copy(context, op, weft_real(alpha), a->matrix, weft_real(beta), c->matrix));
    mirror_check(c, 1);
}
