#include "model.h"

#include <math.h>
#include <stdlib.h>

Cut random_cut(int count, int least, int most, int kinds) {
    int choices[MOST_BLOCKS] = {0};
    for (int kind = 0; kind < kinds; kind++) {
        choices[kind] = (int)random_between(least, most);
    }
    Cut cut = {.count = count};
    for (int block = 0; block < count; block++) {
        cut.sizes[block] = choices[random_below(kinds)];
        cut.starts[block + 1] = cut.starts[block] + cut.sizes[block];
    }
    return cut;
}

static Model *model_allocate(weft_type type, const Cut *rows, const Cut *columns) {
    Model *model = test_allocate(1, sizeof *model);
    *model = (Model){.type = type, .rows = *rows, .columns = *columns};
    model->values =
        test_allocate((int64_t)rows->starts[rows->count] * columns->starts[columns->count],
                      sizeof(double complex));
    return model;
}

static int own_rank(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

Form random_form(void) {
    const weft_structure all[] = {WEFT_GENERAL, WEFT_SYMMETRIC, WEFT_HERMITIAN, WEFT_ANTISYMMETRIC,
                                  WEFT_TRIANGULAR};
    const weft_structure structure = all[random_below(5)];
    return (Form){structure, one_in(2)};
}

void model_mirror_block(Model *model, int row, int column) {
    const weft_structure structure = model->form.structure;
    if (structure == WEFT_GENERAL) {
        return;
    }
    model->exists[column][row] =
        model->exists[row][column] && (model_has_mirror(model) || row == column);
    EACH_ELEMENT(model, row, column, i, j) {
        const double complex value = *model_at(model, i, j);
        if (i == j) {
            *model_at(model, i, i) = structure == WEFT_HERMITIAN       ? creal(value)
                                     : structure == WEFT_ANTISYMMETRIC ? 0
                                                                       : value;
        } else if (row != column || model_stores(model, i, j)) {
            *model_at(model, j, i) = structure == WEFT_HERMITIAN       ? conj(value)
                                     : structure == WEFT_ANTISYMMETRIC ? -value
                                     : structure == WEFT_SYMMETRIC     ? value
                                                                       : 0;
        }
    }
}

void model_complete(Model *model) {
    EACH_BLOCK(model, row, column) {
        if (model_stores(model, row, column)) {
            model_mirror_block(model, row, column);
        }
    }
}

static void draw_block(Model *model, int row, int column, double scale) {
    const bool is_own = weft_sparse_owner(model->matrix, row, column) == own_rank();
    void *values =
        test_allocate((int64_t)model->rows.sizes[row] * model->columns.sizes[column], 16);
    int64_t index = 0;
    EACH_ELEMENT(model, row, column, i, j) {
        const float real = (float)(random_real() * scale);
        *model_at(model, i, j) =
            real + (type_is_complex(model->type) ? (float)(random_real() * scale) * I : 0);
        value_set(model->type, values, index++, *model_at(model, i, j));
    }
    EXPECT_EQUAL(weft_sparse_put(model->matrix, row, column, values),
                 is_own && model_stores(model, row, column) ? WEFT_OK : WEFT_ERROR_ARGUMENT);
    model->exists[row][column] = true;
    free(values);
}

Model *model_create(const weft_grid *grid, const int shape[2], weft_type type, const Cut *rows,
                    const Cut *columns, Texture texture) {
    Model *model = model_allocate(type, rows, columns);
    int owners[2][MOST_BLOCKS];
    for (int i = 0; i < 2 * MOST_BLOCKS; i++) {
        owners[i % 2][i / 2] = random_below(shape[i % 2]);
    }
    const weft_blocking row_blocking = {rows->count, rows->sizes, one_in(3) ? owners[0] : NULL};
    const weft_blocking column_blocking = {columns->count, columns->sizes,
                                           one_in(3) ? owners[1] : NULL};
    model->form = texture.form;
    EXPECT_OK(
        weft_sparse_create_as(grid, type, &row_blocking, &column_blocking, model->form.structure,
                              model->form.is_upper ? WEFT_UPPER : WEFT_LOWER, &model->matrix));
    /* Columns are put from the right, so that every put is an insertion. */
    EACH_BLOCK(model, row, from_right) {
        const int column = columns->count - 1 - from_right;
        if (abs(row - column) < texture.band || fabs(random_real()) < texture.occupancy) {
            draw_block(model, row, column, pow(10, -texture.decades * fabs(random_real())));
        }
    }
    model_complete(model);
    return model;
}

void model_free(Model *model) {
    weft_sparse_free(model->matrix);
    free(model->values);
    free(model);
}

double model_squared_norm(const Model *model, int row, int column) {
    double sum = 0;
    EACH_ELEMENT(model, row, column, i, j) {
        sum += creal(*model_at(model, i, j) * conj(*model_at(model, i, j)));
    }
    return sum;
}

void model_remove(Model *model, int row, int column) {
    model->exists[row][column] = false;
    EACH_ELEMENT(model, row, column, i, j) {
        *model_at(model, i, j) = 0;
    }
}

Model *model_apply(const Model *model, weft_op op) {
    const bool plain = op == WEFT_OP_N;
    Model *result = model_allocate(model->type, plain ? &model->rows : &model->columns,
                                   plain ? &model->columns : &model->rows);
    EACH_BLOCK(result, row, column) {
        result->exists[row][column] =
            plain ? model->exists[row][column] : model->exists[column][row];
        EACH_ELEMENT(result, row, column, i, j) {
            const double complex value = plain ? *model_at(model, i, j) : *model_at(model, j, i);
            *model_at(result, i, j) = op == WEFT_OP_C ? conj(value) : value;
        }
    }
    return result;
}

void model_check(const Model *model, int64_t terms) {
    weft_block block = {0};
    int64_t count = 0;
    EACH_BLOCK(model, first, second) {
        /* A pair of mirror images has its turn where it is computed. */
        const bool swaps = model_has_mirror(model) && model_computes(model, first, second) !=
                                                          model_stores(model, first, second);
        const int row = swaps ? second : first;
        const int column = swaps ? first : second;
        const bool is_here = model->exists[row][column] && model_stores(model, row, column) &&
                             weft_sparse_owner(model->matrix, row, column) == own_rank();
        const void *values = weft_sparse_get(model->matrix, row, column);
        EXPECT_EQUAL(values != NULL, is_here);
        if (is_here) {
            EXPECT(weft_sparse_next(model->matrix, &block) && block.values == values);
            EXPECT(block.row == row && block.first_column == model->columns.starts[column]);
            count++;
            int64_t index = 0;
            EACH_ELEMENT(model, row, column, i, j) {
                EXPECT(cabs(value_get(model->type, values, index++) - *model_at(model, i, j)) <=
                       value_tolerance(model->type) * (double)(terms + 2));
            }
        }
    }
    EXPECT(!weft_sparse_next(model->matrix, &block));
    EXPECT_EQUAL(weft_sparse_local_blocks(model->matrix), count);
}
