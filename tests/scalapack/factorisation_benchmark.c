/* Times ScaLAPACK's solvers on two ranks, in turns on its own PBLAS and on Weft's. This program
 * stands where a preload would, and sends each call one way or the other.
 *
 * usage: factorisation_benchmark SOLVER ORDER BLOCK GRID_ROWS ROUNDS
 * It prints each round's two times. */
#include "scalapack/reference.h"
#include "support/expect.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool uses_weft;

#define SWITCH(routine, family, KIND, T)                                                           \
    WEFT_PBLAS_API void routine##_(WEFT_##KIND##_PARAMETERS(T)) {                                  \
        static __typeof__(weft_##routine) *reference;                                              \
        if (!reference) {                                                                          \
            *(void **)&reference = dlsym(RTLD_NEXT, #routine "_");                                 \
        }                                                                                          \
        (uses_weft ? weft_##routine : reference)(KIND##_ARGUMENTS);                                \
    }
FOR_EACH_FORTRAN_ROUTINE(SWITCH)

#define MATRIX(x) double *x, const int *i##x, const int *j##x, const int *desc##x
void pdlaset_(const char *part, const int *m, const int *n, const double *rest,
              const double *diagonal, MATRIX(a), size_t part_length);
void pdgetrf_(const int *m, const int *n, MATRIX(a), int *pivots, int *info);
void pdgeqrf_(const int *m, const int *n, MATRIX(a), double *tau, double *work,
              const int *work_length, int *info);
void pdsyevd_(const char *job, const char *triangle, const int *n, MATRIX(a), double *values,
              MATRIX(z), double *work, const int *work_length, int *integers,
              const int *integer_count, int *info, size_t job_length, size_t triangle_length);
void pdsygvx_(const int *kind, const char *job, const char *range, const char *triangle,
              const int *n, MATRIX(a), MATRIX(b), const double *low, const double *high,
              const int *first, const int *last, const double *tolerance, int *found, int *vectors,
              double *values, const double *orthogonality, MATRIX(z), double *work,
              const int *work_length, int *integers, const int *integer_count, int *failures,
              int *clusters, double *gaps, int *info, size_t job_length, size_t range_length,
              size_t triangle_length);

typedef struct {
    int descriptor[9];
    double *data;
    int64_t count;
} Matrix;

static const int one = 1;
#define WHOLE(matrix) (matrix).data, &one, &one, (matrix).descriptor

typedef struct {
    int order, work_length, integer_count;
    Matrix a, b, z;
    double *values, *work;
    int *indices, *integers;
} Problem;

static void solve(const char *solver, const Problem *p) {
    const int *n = &p->order;
    const double zero = 0;
    int info = 0;
    if (strcmp(solver, "pdgetrf") == 0) {
        pdgetrf_(n, n, WHOLE(p->a), p->integers, &info);
    } else if (strcmp(solver, "pdgeqrf") == 0) {
        pdgeqrf_(n, n, WHOLE(p->a), p->values, p->work, &p->work_length, &info);
    } else if (strcmp(solver, "pdsyevd") == 0) {
        pdsyevd_("V", "L", n, WHOLE(p->a), p->values, WHOLE(p->z), p->work, &p->work_length,
                 p->integers, &p->integer_count, &info, 1, 1);
    } else {
        EXPECT(strcmp(solver, "pdsygvx") == 0);
        pdsygvx_(&one, "V", "A", "L", n, WHOLE(p->a), WHOLE(p->b), &zero, &zero, &one, n, &zero,
                 &(int){0}, &(int){0}, p->values, &zero, WHOLE(p->z), p->work, &p->work_length,
                 p->integers, &p->integer_count, p->indices, p->indices + *n, p->values + *n, &info,
                 1, 1, 1);
    }
    EXPECT_EQUAL(info, 0);
}

static Matrix make_matrix(int context, int order, int block) {
    int shape[2];
    int position[2];
    Cblacs_gridinfo(context, &shape[0], &shape[1], &position[0], &position[1]);
    const int rows = numroc_(&order, &block, &position[0], &(int){0}, &shape[0]);
    const int columns = numroc_(&order, &block, &position[1], &(int){0}, &shape[1]);
    const int64_t count = (int64_t)rows * columns;
    return (Matrix){{1, context, order, order, block, block, 0, 0, rows > 0 ? rows : 1},
                    test_allocate(count, sizeof(double)),
                    count};
}

/* B's diagonal makes it positive definite. */
static double time_once(const char *solver, const Problem *problem, int rank) {
    random_seed((uint64_t)rank + 1);
    for (int64_t i = 0; i < problem->a.count; i++) {
        problem->a.data[i] = random_real();
        problem->b.data[i] = random_real();
    }
    pdlaset_("U", &problem->order, &problem->order, &(double){0}, &(double){problem->order},
             WHOLE(problem->b), 1);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    solve(solver, problem);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

int main(int count, char **arguments) {
    int rank = 0;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    EXPECT(count == 6);
    const int order = (int)strtol(arguments[2], NULL, 10);
    const int block = (int)strtol(arguments[3], NULL, 10);
    const int rows = (int)strtol(arguments[4], NULL, 10);
    const int context = grid_of("R", rows, 2 / rows);
    static Problem problem;
    problem = (Problem){order,
                        4 * (order + 4 * block) * (order + 4 * block),
                        20 * order,
                        make_matrix(context, order, block),
                        make_matrix(context, order, block),
                        .z = make_matrix(context, order, block)};
    problem.values = test_allocate(2L * order, sizeof(double));
    problem.work = test_allocate(problem.work_length, sizeof(double));
    problem.indices = test_allocate(2L * order, sizeof(int));
    problem.integers = test_allocate(problem.integer_count, sizeof(int));
    for (long round = strtol(arguments[5], NULL, 10); round > 0; round--) {
        double seconds[2];
        for (int turn = 0; turn < 2; turn++) {
            uses_weft = (round + turn) % 2;
            seconds[uses_weft] = time_once(arguments[1], &problem, rank);
        }
        if (rank == 0) {
            printf("%g %g\n", seconds[0], seconds[1]);
        }
    }
    Cblacs_exit(0);
}
