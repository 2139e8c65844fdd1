#include "sparse/matrices.h"

#include "run/generate.h"

#include <math.h>

/* From the diagonal to the edge of the band, values fall by this many powers of ten. */
#define DECAY_DECADES 10

typedef struct {
    const Job *job;
    int operand, rank;
    weft_sparse *matrix;
    const Cut *rows, *columns;
} Generator;

static Outcome put_block(const Generator *generator, int row, int column, double scale) {
    if (weft_sparse_owner(generator->matrix, row, column) != generator->rank) {
        return SUCCESS;
    }
    CHECK(from_library(weft_sparse_put(generator->matrix, row, column, NULL)));
    const Job *job = generator->job;
    const LocalPart block = {.type = (weft_type)job->type,
                             .data = weft_sparse_get(generator->matrix, row, column),
                             .stride = generator->rows->sizes[row]};
    for (int j = 0; j < generator->columns->sizes[column]; j++) {
        for (int i = 0; i < generator->rows->sizes[row]; i++) {
            const weft_scalar value =
                generated_value(job, generator->operand, generator->rows->starts[row] + i,
                                generator->columns->starts[column] + j);
            part_set(&block, i, j, (weft_scalar){value.real * scale, value.imaginary * scale});
        }
    }
    return SUCCESS;
}

/* The gaps between a row's blocks are drawn, each with a geometric distribution. */
static Outcome random_row(const Generator *generator, int row, double occupancy) {
    const uint64_t state = split_mix(
        split_mix((uint64_t)generator->job->seed, PATTERN_STREAM + generator->operand), row);
    int64_t column = -1;
    for (int64_t draw = 0; occupancy > 0; draw++) {
        const double chance = (1 - uniform(split_mix(state, draw), WEFT_FLOAT64)) / 2;
        const double gap = occupancy < 1 ? floor(log(chance) / log1p(-occupancy)) : 0;
        if ((double)column + 1 + gap >= generator->columns->count) {
            break;
        }
        column += 1 + (int64_t)gap;
        CHECK(put_block(generator, row, (int)column, 1));
    }
    return SUCCESS;
}

/* A band around the diagonal, in coordinates from 0 to 1, that holds the given share of blocks. */
static Outcome decaying_row(const Generator *generator, int row, double occupancy) {
    const double reach = 1 - sqrt(1 - occupancy);
    const double x = (row + 0.5) / generator->rows->count;
    const int columns = generator->columns->count;
    for (int column = (int)fmax((x - reach) * columns - 1, 0);
         column < columns && column <= (x + reach) * columns; column++) {
        const double distance = fabs((column + 0.5) / columns - x);
        CHECK(distance < reach
                  ? put_block(generator, row, column, pow(10, -DECAY_DECADES * distance / reach))
                  : SUCCESS);
    }
    return SUCCESS;
}

/* `*column` is the first block column that the diagonal has not yet left. */
static Outcome diagonal_row(const Generator *generator, int row, int *column) {
    const int64_t *starts = generator->columns->starts;
    const int64_t *row_starts = generator->rows->starts + row;
    while (*column < generator->columns->count && starts[*column + 1] <= row_starts[0]) {
        ++*column;
    }
    for (int j = *column; j < generator->columns->count && starts[j] < row_starts[1]; j++) {
        CHECK(put_block(generator, row, j, 1));
    }
    return SUCCESS;
}

Outcome pattern_generate(const Job *job, const Cut cuts[SIZES], int operand, int rank,
                         weft_sparse *matrix) {
    const JobMatrix *wanted = &job->matrices[operand];
    const Generator generator = {job,
                                 operand,
                                 rank,
                                 matrix,
                                 &cuts[job_size_along(job, operand, ROW)],
                                 &cuts[job_size_along(job, operand, COLUMN)]};
    int diagonal = 0;
    for (int row = 0; row < generator.rows->count; row++) {
        CHECK(wanted->fill == FILL_IDENTITY      ? diagonal_row(&generator, row, &diagonal)
              : wanted->pattern == PATTERN_DECAY ? decaying_row(&generator, row, wanted->occupancy)
                                                 : random_row(&generator, row, wanted->occupancy));
    }
    return SUCCESS;
}
