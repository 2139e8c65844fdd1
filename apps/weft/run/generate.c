#include "run/generate.h"

enum { ROWS_AT_ONCE = 4096, LEAST_ELEMENTS_FOR_THREADS = 1 << 16 };

static weft_scalar value_at(const Job *job, int64_t fill, uint64_t column_state, int64_t row,
                            int64_t column) {
    if (fill != FILL_RANDOM) {
        return weft_real(fill == FILL_ONES || (fill == FILL_IDENTITY && row == column));
    }
    return random_element(column_state, row, job->type);
}

weft_scalar generated_value(const Job *job, int operand, int64_t row, int64_t column) {
    const uint64_t state = random_column(job->seed, operand, column);
    return value_at(job, job->matrices[operand].fill, state, row, column);
}

/* A random triangle is all but singular, and a random matrix is not positive definite. These have
 * inverses of about their own size. */
static weft_scalar conditioned(const Job *job, int operand, int64_t row, int64_t column,
                               double scale) {
    const int64_t *offset = job->matrices[operand].offset;
    const int64_t below = row - offset[ROW] - (column - offset[COLUMN]);
    const bool is_mirrored = job_has_mirror(job, operand) && below < 0 && row >= offset[ROW];
    const weft_scalar value = is_mirrored
                                  ? generated_value(job, operand, row - below, column + below)
                                  : generated_value(job, operand, row, column);
    if (below != 0) {
        return (weft_scalar){value.real * scale, value.imaginary * (is_mirrored ? -scale : scale)};
    }
    return job_operation(job)->requirements[operand] == TRIANGLE
               ? (weft_scalar){value.real + (value.real < 0 ? -1 : 1), value.imaginary}
               : weft_real(value.real + 4);
}

double probe_weight(const Job *job, int64_t index) {
    const double value =
        uniform(split_mix(split_mix((uint64_t)job->seed, PROBE_STREAM), index), WEFT_FLOAT64);
    return (value + (value < 0 ? -1 : 1)) / 2;
}

/* Zeros are written too: the first touch of each page then stays out of the timed calls. */
void generate(const Job *job, int operand, const LocalPart *part) {
    const int64_t fill = job->matrices[operand].fill;
    const int64_t columns = part->axes[COLUMN].count;
    const bool is_conditioned = operand != C &&
                                job_operation(job)->requirements[operand] != ANY_MATRIX &&
                                fill == FILL_RANDOM;
    double scale = 1;
    while (is_conditioned && scale * scale * (double)job_extent(job, operand, ROW) > 1) {
        scale /= 2;
    }
    for (int64_t start = 0; columns > 0 && start < part->axes[ROW].count; start += ROWS_AT_ONCE) {
        int64_t rows[ROWS_AT_ONCE];
        int count = 0;
        for (; count < ROWS_AT_ONCE && start + count < part->axes[ROW].count; count++) {
            rows[count] = local_axis_global(&part->axes[ROW], start + count);
        }
#pragma omp parallel for num_threads(job->threads) if (count * columns > LEAST_ELEMENTS_FOR_THREADS)
        for (int64_t j = 0; j < columns; j++) {
            const int64_t column = local_axis_global(&part->axes[COLUMN], j);
            const uint64_t column_state = random_column(job->seed, operand, column);
            for (int i = 0; i < count; i++) {
                part_set(part, start + i, j,
                         is_conditioned ? conditioned(job, operand, rows[i], column, scale)
                                        : value_at(job, fill, column_state, rows[i], column));
            }
        }
    }
}
