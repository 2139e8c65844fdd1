/* What the benchmarks of the drop-in share. */
#pragma once

#include "scalapack/reference.h"
#include "support/expect.h"

#include <mpi.h>
#include <stdlib.h>

typedef struct {
    int descriptor[9];
    double *data;
    int64_t count;
} Matrix;

#define WHOLE(matrix) (matrix).data, &one, &one, (matrix).descriptor

static inline Matrix make_matrix(int context, int order, int block) {
    int shape[2];
    int position[2];
    Cblacs_gridinfo(context, &shape[0], &shape[1], &position[0], &position[1]);
    const int rows = numroc_(&order, &block, &position[0], &(int){0}, &shape[0]);
    const int columns = numroc_(&order, &block, &position[1], &(int){0}, &shape[1]);
    const int64_t count = (int64_t)rows * columns;
    const Matrix matrix = {{1, context, order, order, block, block, 0, 0, rows > 0 ? rows : 1},
                           test_allocate(count, sizeof(double)),
                           count};
    for (int64_t i = 0; i < count; i++) {
        matrix.data[i] = random_real();
    }
    return matrix;
}

static inline double slowest_since(double start) {
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static inline int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, compare);
    return values[count / 2];
}
