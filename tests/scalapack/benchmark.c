/* Times the drop-in beside ScaLAPACK, on two ranks. scripts/benchmark-scalapack runs it.
 *
 *   benchmark calls [ROUTINE]   weft_pd* and ScaLAPACK's pd* in turns
 *   benchmark lu ORDER BLOCK    pdgetrf, with whichever pdgemm is loaded */
#include "scalapack/reference.h"
#include "support/expect.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void pdgetrf_(const int *m, const int *n, double *a, const int *row, const int *column,
              const int *descriptor, int *pivots, int *info);

/* More shapes than Weft caches plans for, so that each call of a round is planned anew. */
enum { SHAPES = 27, ROUNDS = 15, LU_ROUNDS = 3 };

typedef struct {
    int descriptor[9];
    double *data;
} Matrix;

typedef struct {
    const char *routine;
    int context, size;
    bool new_shapes;
    Matrix a, b, c;
} Case;

static int rank;

static Matrix make_matrix(int context, int order, int block) {
    int shape[2];
    int position[2];
    Cblacs_gridinfo(context, &shape[0], &shape[1], &position[0], &position[1]);
    const int rows = numroc_(&order, &block, &position[0], &(int){0}, &shape[0]);
    const int columns = numroc_(&order, &block, &position[1], &(int){0}, &shape[1]);
    const int64_t count = (int64_t)rows * columns;
    const Matrix matrix = {{1, context, order, order, block, block, 0, 0, rows > 0 ? rows : 1},
                           test_allocate(count, sizeof(double))};
    for (int64_t i = 0; i < count; i++) {
        matrix.data[i] = random_real();
    }
    return matrix;
}

#define WHOLE(matrix) (matrix).data, &one, &one, (matrix).descriptor

static void call(const Case *test, bool weft, int shape) {
    const int one = 1;
    const bool multiplies = strncmp(test->routine, "gemm", 4) == 0;
    const int m = test->size + shape % 3;
    const int n = test->size + shape / 3 % (multiplies ? 3 : 9);
    const int k = test->size + shape / 9;
    const double alpha = 1;
    const double beta = 0;
    if (multiplies) {
        (weft ? weft_pdgemm : pdgemm_)(test->routine + 4, test->routine + 5, &m, &n, &k, &alpha,
                                       WHOLE(test->a), WHOLE(test->b), &beta, WHOLE(test->c));
    } else if (strcmp(test->routine, "tran") == 0) {
        (weft ? weft_pdtran : pdtran_)(&m, &n, &alpha, WHOLE(test->a), &beta, WHOLE(test->c));
    } else if (strcmp(test->routine, "geadd") == 0) {
        (weft ? weft_pdgeadd : pdgeadd_)("N", &m, &n, &alpha, WHOLE(test->a), &alpha,
                                         WHOLE(test->c));
    } else {
        (weft ? weft_pdgemr2d : pdgemr2d_)(&m, &n, WHOLE(test->a), WHOLE(test->c), &test->context);
    }
}

static double slowest_since(double start) {
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, compare);
    return values[count / 2];
}

static void race(const Case *test) {
    const int calls = SHAPES * (test->size <= 32 ? 8 : 1);
    double seconds[2][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int weft = 0; weft < 2; weft++) {
            MPI_Barrier(MPI_COMM_WORLD);
            const double start = MPI_Wtime();
            for (int i = 0; i < calls; i++) {
                call(test, weft, test->new_shapes ? i % SHAPES : 0);
            }
            seconds[weft][round] = slowest_since(start) / calls;
        }
    }
    const double reference = median(seconds[0], ROUNDS);
    const double own = median(seconds[1], ROUNDS);
    if (rank == 0) {
        printf("  %8.2f %8.2f %5.2f", reference * 1e6, own * 1e6, reference / own);
    }
}

static void race_sizes(const char *routine, int rows) {
    static const int sizes[][2] = {{8, 64}, {8, 4}, {16, 4}, {24, 8}, {32, 8}, {64, 16}, {128, 32}};
    const int context = grid_of("R", rows, 2 / rows);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const int size = sizes[i][0];
        const int block = sizes[i][1];
        const int target_block = strcmp(routine, "gemr2d") == 0 ? block / 2 : block;
        Case test = {routine,
                     context,
                     size,
                     false,
                     make_matrix(context, size + 8, block),
                     make_matrix(context, size + 8, block),
                     make_matrix(context, size + 8, target_block)};
        if (rank == 0) {
            printf("pd%-7s %dx%d %4d %5d", routine, rows, 2 / rows, size, block);
        }
        race(&test);
        test.new_shapes = true;
        race(&test);
        if (rank == 0) {
            putchar('\n');
        }
        free(test.a.data);
        free(test.b.data);
        free(test.c.data);
    }
    Cblacs_gridexit(context);
}

static void race_routines(const char *only) {
    static const char *const routines[] = {"gemmNN", "gemmTN", "gemmNT", "tran", "geadd", "gemr2d"};
    if (rank == 0) {
        printf("Microseconds per call: ScaLAPACK, Weft and their ratio\n"
               "routine  grid size block  %23s  %23s\n",
               "one shape", "a new shape each call");
    }
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++) {
        for (int rows = 1; rows <= 2 && (!only || strcmp(only, routines[i]) == 0); rows++) {
            race_sizes(routines[i], rows);
        }
    }
}

static void time_lu(int order, int block) {
    const int one = 1;
    const int context = grid_of("R", 1, 2);
    int *pivots = test_allocate(order + block, sizeof(int));
    double seconds[LU_ROUNDS];
    for (int round = 0; round < LU_ROUNDS; round++) {
        const Matrix matrix = make_matrix(context, order, block);
        int info = 0;
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        pdgetrf_(&order, &order, WHOLE(matrix), pivots, &info);
        seconds[round] = slowest_since(start);
        EXPECT_EQUAL(info, 0);
        free(matrix.data);
    }
    if (rank == 0) {
        printf("%.4f\n", median(seconds, LU_ROUNDS));
    }
    free(pivots);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    random_seed((uint64_t)rank + 1);
    if (count == 4 && strcmp(arguments[1], "lu") == 0) {
        time_lu((int)strtol(arguments[2], NULL, 10), (int)strtol(arguments[3], NULL, 10));
    } else {
        race_routines(count > 2 ? arguments[2] : NULL);
    }
    Cblacs_exit(0);
}
