/* Times small calls of weft_pd* and of ScaLAPACK's pd* in turns, on two ranks.
 *
 * usage: scalapack_benchmark [ROUTINE] */
#include "scalapack/timing.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* More shapes than Weft caches plans for, so that each call of a round is planned anew. */
enum { SHAPES = 27, ROUNDS = 15 };

typedef struct {
    const char *routine;
    int context, size;
    bool new_shapes;
    Matrix a, b, c;
} Case;

static int rank;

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

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    random_seed((uint64_t)rank + 1);
    race_routines(count > 1 ? arguments[1] : NULL);
    Cblacs_exit(0);
}
