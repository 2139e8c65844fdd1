/* A distributed matrix together with a whole copy on every rank, for plain loops to work on. */
#pragma once

#include "support/expect.h"
#include "support/values.h"

typedef struct {
    weft_matrix *matrix;
    double complex *values; /* by columns */
    int64_t rows, columns, stride;
    bool is_view;
} Mirror;

/* Collective. Distinct random values. */
Mirror mirror_create(const weft_grid *grid, weft_type type, weft_layout layout);
Mirror mirror_view(const Mirror *parent, int64_t row, int64_t column, int64_t rows,
                   int64_t columns);
void mirror_free(Mirror *mirror);

/* Sets every element, in both forms. */
void mirror_fill(const Mirror *mirror, double value);

/* The distributed form equals the whole one, within the rounding of `terms` terms. */
void mirror_check(const Mirror *mirror, int64_t terms);

/* Collective. Runs the operation on both forms, and checks C. */
void mirror_multiply(weft_context *context, const char *ops, double alpha, const Mirror *a,
                     const Mirror *b, double beta, const Mirror *c);
void mirror_copy(weft_context *context, weft_op op, double alpha, const Mirror *a, double beta,
                 const Mirror *c);

static inline weft_layout square_blocks(int64_t rows, int64_t columns, int64_t block) {
    return (weft_layout){
        .rows = rows, .columns = columns, .block_rows = block, .block_columns = block};
}
