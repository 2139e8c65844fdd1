#include "lender.h"

#include <stdlib.h>
#include <string.h>

static size_t bytes_of(const Model *model, int row, int column) {
    return (size_t)model->rows.sizes[row] * (size_t)model->columns.sizes[column] *
           (size_t)weft_type_size(model->type);
}

/* A new block is filled with NaN, and so is the place that an old one leaves. */
static void lend(Lender *lender, int row, int column, const void *values) {
    const size_t bytes = bytes_of(lender->model, row, column);
    void *block = memset(test_allocate((int64_t)bytes + 1, 1), 0xff, bytes);
    if (values) {
        memcpy(block, values, bytes);
        memset((void *)values, 0xff, bytes);
    }
    EXPECT_OK(weft_sparse_borrow(lender->model->matrix, row, column, block));
    free(lender->blocks[row][column]);
    lender->blocks[row][column] = block;
}

Lender *lender_create(const Model *model) {
    Lender *lender = test_allocate(1, sizeof *lender);
    lender->model = model;
    EACH_BLOCK(model, row, column) {
        const void *values = weft_sparse_get(model->matrix, row, column);
        if (values) {
            lend(lender, row, column, values);
        }
    }
    return lender;
}

void lender_free(Lender *lender, weft_context *context) {
    const Model *model = lender->model;
    weft_sparse *copy = NULL;
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, 0));
    EXPECT_OK(weft_sparse_create_like(model->matrix, &copy));
    EXPECT_OK(weft_sparse_add(context, WEFT_OP_N, weft_real(1), model->matrix, weft_real(0), copy));
    EXPECT_OK(weft_sparse_add(context, WEFT_OP_N, weft_real(1), copy, weft_real(0), model->matrix));
    weft_sparse_free(copy);
    EACH_BLOCK(model, row, column) {
        free(lender->blocks[row][column]);
    }
    free(lender);
}

weft_status lender_provide(weft_sparse *c, int64_t count, const int *rows, const int *columns,
                           void *user) {
    Lender *lender = user;
    EXPECT(c == lender->model->matrix);
    lender->calls++;
    EACH_BLOCK(lender->model, row, column) {
        if (lender->blocks[row][column]) {
            lend(lender, row, column, lender->blocks[row][column]);
        }
    }
    for (int64_t i = 0; i < count; i++) {
        EXPECT(i == 0 || model_has_mirror(lender->model) ||
               rows[i - 1] * MOST_BLOCKS + columns[i - 1] < rows[i] * MOST_BLOCKS + columns[i]);
        EXPECT(!lender->blocks[rows[i]][columns[i]]);
        lender->was_announced[rows[i]][columns[i]] = true;
        if (i % 5 != 4) {
            lend(lender, rows[i], columns[i], NULL);
        }
    }
    return WEFT_OK;
}

void lender_check(const Lender *lender) {
    for (weft_block block = {0}; weft_sparse_next(lender->model->matrix, &block);) {
        const void *lent = lender->blocks[block.row][block.column];
        EXPECT(lent ? block.values == lent : lender->was_announced[block.row][block.column]);
    }
}
