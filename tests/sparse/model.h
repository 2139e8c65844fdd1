/* A block-sparse matrix together with a plain dense copy and pattern on every rank. Those have both
 * triangles, whatever the structure. */
#pragma once

#include "support/expect.h"
#include "support/values.h"

enum { MOST_BLOCKS = 64 };

typedef struct {
    int count;
    int sizes[MOST_BLOCKS];
    int starts[MOST_BLOCKS + 1];
} Cut;

typedef struct {
    weft_structure structure;
    bool is_upper;
} Form;

typedef struct {
    weft_sparse *matrix;
    weft_type type;
    Form form;
    Cut rows, columns;
    bool exists[MOST_BLOCKS][MOST_BLOCKS];
    double complex *values; /* by columns, 0 in absent blocks */
} Model;

/* Sizes are drawn from `least` to `most`, in up to `kinds` different ones. */
Cut random_cut(int count, int least, int most, int kinds);

typedef struct {
    double occupancy;
    int band;       /* if above 0, blocks this near the diagonal all exist */
    double decades; /* over which the blocks' norms are spread */
    Form form;
} Texture;

/* Collective. Owners are cyclic or random. */
Model *model_create(const weft_grid *grid, const int shape[2], weft_type type, const Cut *rows,
                    const Cut *columns, Texture texture);
void model_free(Model *model);

static inline double complex *model_at(const Model *model, int i, int j) {
    return &model->values[i + (int64_t)j * model->rows.starts[model->rows.count]];
}

/* Any structure that a block-sparse matrix can have, and either triangle. */
Form random_form(void);

static inline bool model_has_mirror(const Model *model) {
    return model->form.structure != WEFT_GENERAL && model->form.structure != WEFT_TRIANGULAR;
}

static inline bool model_stores(const Model *model, int row, int column) {
    return model->form.structure == WEFT_GENERAL || row == column ||
           (row < column) == model->form.is_upper;
}

/* Whether a multiply computes this block. With a mirror, it is DBCSR's rule. */
static inline bool model_computes(const Model *model, int row, int column) {
    return model_has_mirror(model) ? (row + column) % 2 != (column >= row)
                                   : model_stores(model, row, column);
}

/* Makes block (column, row) what the structure implies of block (row, column). On the diagonal, the
 * stored triangle's elements count. */
void model_mirror_block(Model *model, int row, int column);

/* Does that for the whole stored triangle. */
void model_complete(Model *model);

double model_squared_norm(const Model *model, int row, int column);
void model_remove(Model *model, int row, int column);

/* A plain copy of op(model), without a matrix. */
Model *model_apply(const Model *model, weft_op op);

/* The rank has exactly its blocks of the pattern, with the right values. */
void model_check(const Model *model, int64_t terms);

// NOLINTBEGIN(bugprone-macro-parentheses,readability-braces-around-statements): loop heads
#define EACH_BLOCK(model, row, column)                                                             \
    for (int row = 0; (row) < (model)->rows.count; (row)++)                                        \
        for (int column = 0; (column) < (model)->columns.count; (column)++)

#define EACH_ELEMENT(model, row, column, i, j)                                                     \
    for (int j = (model)->columns.starts[column]; (j) < (model)->columns.starts[(column) + 1];     \
         (j)++)                                                                                    \
        for (int i = (model)->rows.starts[row]; (i) < (model)->rows.starts[(row) + 1]; (i)++)
// NOLINTEND(bugprone-macro-parentheses,readability-braces-around-statements)
