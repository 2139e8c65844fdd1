#include "sparse/matrices.h"

#include "run/generate.h"

#include <float.h>
#include <math.h>

/* Within the reach of a band or a cloud, values fall by this many powers of ten. */
#define DECAY_DECADES 10

typedef struct {
    const Job *job;
    int operand, rank;
    weft_sparse *matrix;
    const Cut *rows, *columns;
    double reach; /* at which a band or a cloud ends */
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

static Outcome put_within_reach(const Generator *generator, int row, int column, double distance) {
    return distance < generator->reach
               ? put_block(generator, row, column,
                           pow(10, -DECAY_DECADES * distance / generator->reach))
               : SUCCESS;
}

/* A band around the diagonal, in coordinates from 0 to 1. */
static Outcome decaying_row(const Generator *generator, int row) {
    const double reach = generator->reach;
    const double x = (row + 0.5) / generator->rows->count;
    const int columns = generator->columns->count;
    for (int column = (int)fmax((x - reach) * columns - 1, 0);
         column < columns && column <= (x + reach) * columns; column++) {
        CHECK(put_within_reach(generator, row, column, fabs((column + 0.5) / columns - x)));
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

/* ---- The cloud ----
 *
 * Each block row and column is a point in a periodic unit cube, like an atom in a liquid. The cube
 * has side^3 cells, which take the indices in turn, so a point's neighbours are found by cells. All
 * dimensions with as many blocks have the same points. */

enum { LEAST_POINTS_IN_CELL = 8 };

static int64_t cloud_side(const Cut *cut) {
    int64_t side = 1;
    while ((side + 1) * (side + 1) * (side + 1) * LEAST_POINTS_IN_CELL <= cut->count) {
        side++;
    }
    return side;
}

static void cloud_point(const Job *job, const Cut *cut, int64_t side, int index, double point[3]) {
    const uint64_t state = split_mix(split_mix((uint64_t)job->seed, POINT_STREAM), index);
    int64_t cell = index * side * side * side / cut->count;
    for (int d = 0; d < 3; d++, cell /= side) {
        const double within = (1 + uniform(split_mix(state, d), WEFT_FLOAT64)) / 2;
        point[d] = ((double)(cell % side) + within) / (double)side;
    }
}

/* Of a ball around the cube's centre, less the six caps outside. They meet at r = sqrt(1/2). */
static double volume_in_cube(double r) {
    const double height = fmax(r - 0.5, 0);
    return M_PI * (4 * r * r * r / 3 - 2 * height * height * (3 * r - height));
}

/* The radius that holds this share of the cube. The last 3.5%, in the corners, is interpolated. */
static double cloud_reach(double share) {
    double low = 0;
    double high = M_SQRT1_2;
    const double corners = 1 - volume_in_cube(high);
    if (1 - share < corners) {
        return high + (sqrt(0.75) - high) * (1 - (1 - share) / corners);
    }
    for (int bit = 0; bit < DBL_MANT_DIG; bit++) {
        const double middle = (low + high) / 2;
        *(volume_in_cube(middle) < share ? &low : &high) = middle;
    }
    return low;
}

static Outcome cloud_cell(const Generator *generator, int row, const double centre[3], int64_t side,
                          int64_t cell) {
    const int64_t cells = side * side * side;
    const int64_t count = generator->columns->count;
    for (int64_t column = (cell * count + cells - 1) / cells; column * cells < (cell + 1) * count;
         column++) {
        double point[3];
        cloud_point(generator->job, generator->columns, side, (int)column, point);
        double squares = 0;
        for (int d = 0; d < 3; d++) {
            const double gap = fabs(point[d] - centre[d]);
            squares += pow(fmin(gap, 1 - gap), 2);
        }
        CHECK(put_within_reach(generator, row, (int)column, sqrt(squares)));
    }
    return SUCCESS;
}

static Outcome cloud_row(const Generator *generator, int row) {
    double centre[3];
    cloud_point(generator->job, generator->rows, cloud_side(generator->rows), row, centre);
    const int64_t side = cloud_side(generator->columns);
    const int64_t span = (int64_t)fmin(2 * generator->reach * (double)side + 2, (double)side);
    for (int64_t near = 0; near < span * span * span; near++) {
        int64_t cell = 0;
        for (int64_t d = 2, steps = near; d >= 0; d--, steps /= span) {
            const int64_t first = (int64_t)((centre[d] - generator->reach + 1) * (double)side);
            cell = cell * side + (first + steps % span) % side;
        }
        CHECK(cloud_cell(generator, row, centre, side, cell));
    }
    return SUCCESS;
}

/* ---- A whole matrix ---- */

Outcome pattern_generate(const Job *job, const Cut cuts[SIZES], int operand, int rank,
                         weft_sparse *matrix) {
    const JobMatrix *wanted = &job->matrices[operand];
    const Generator generator = {job,
                                 operand,
                                 rank,
                                 matrix,
                                 &cuts[job_size_along(job, operand, ROW)],
                                 &cuts[job_size_along(job, operand, COLUMN)],
                                 wanted->pattern == PATTERN_CLOUD
                                     ? cloud_reach(wanted->occupancy)
                                     : 1 - sqrt(1 - wanted->occupancy)};
    int diagonal = 0;
    for (int row = 0; row < generator.rows->count; row++) {
        CHECK(wanted->fill == FILL_IDENTITY      ? diagonal_row(&generator, row, &diagonal)
              : wanted->pattern == PATTERN_DECAY ? decaying_row(&generator, row)
              : wanted->pattern == PATTERN_CLOUD ? cloud_row(&generator, row)
                                                 : random_row(&generator, row, wanted->occupancy));
    }
    return SUCCESS;
}
