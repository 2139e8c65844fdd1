/* The inverse square root of a sparse overlap matrix, as Loewdin's orthogonalisation needs it.
 *
 * S is scaled by its Gershgorin bound, so that its eigenvalues lie in (0, 1]. From Y = S and Z = 1,
 * the Newton-Schulz iteration T = (3 - Z Y) / 2, Y <- Y T, Z <- T Z takes Y to the square root and
 * Z to its inverse. The filter keeps all three sparse.
 *
 * usage: mpirun -np RANKS inverse_root OVERLAP RESULT BLOCK_SIZE...
 * The files may have any of Weft's formats. The block sizes are repeated, like a molecule's atoms.
 */
#include <weft.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ITERATIONS = 50 };

#define FILTER_EPS 1e-12
#define CONVERGED 1e-9

static void check(weft_status status) {
    if (status != WEFT_OK) {
        fprintf(stderr, "inverse_root: %s\n", weft_error_message());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static weft_sparse *load(weft_context *context, const weft_grid *grid, const int shape[2],
                         const char *path, char **molecule, int atoms) {
    weft_type type = WEFT_FLOAT64;
    int64_t order = 0;
    check(weft_file_inspect(context, path, &type, &order, &(int64_t){0}));
    int *sizes = calloc(3 * (size_t)order + 1, sizeof *sizes);
    if (!sizes) {
        MPI_Abort(MPI_COMM_WORLD, 1);
        return NULL;
    }
    int count = 0;
    for (int64_t left = order; left > 0; left -= sizes[count++]) {
        const long size = strtol(molecule[count % atoms], NULL, 10);
        sizes[count] = (int)(size < 1 ? 1 : size < left ? size : left);
    }
    int *row_owners = sizes + count;
    int *column_owners = row_owners + count;
    check(weft_sparse_balance(count, sizes, shape[0], row_owners));
    check(weft_sparse_balance(count, sizes, shape[1], column_owners));
    weft_sparse *matrix = NULL;
    check(weft_sparse_create(grid, type, &(weft_blocking){count, sizes, row_owners},
                             &(weft_blocking){count, sizes, column_owners}, &matrix));
    free(sizes);
    check(weft_sparse_load(matrix, path));
    return matrix;
}

static void multiply(weft_context *context, double alpha, const weft_sparse *a,
                     const weft_sparse *b, weft_sparse *c) {
    weft_sparse_clear(c);
    check(weft_sparse_multiply(context, WEFT_OP_N, WEFT_OP_N, weft_real(alpha), a, b, weft_real(0),
                               c, FILTER_EPS, 0));
}

static void swap(weft_sparse **a, weft_sparse **b) {
    weft_sparse *first = *a;
    *a = *b;
    *b = first;
}

/* Replaces the matrix. Returns the largest element of 1 - Z Y. */
static double invert_root(weft_context *context, weft_sparse **matrix, int rank) {
    weft_sparse *y = *matrix;
    weft_sparse *z = NULL;
    weft_sparse *t = NULL;
    weft_sparse *next = NULL;
    check(weft_sparse_create_like(y, &z));
    check(weft_sparse_create_like(y, &t));
    check(weft_sparse_create_like(y, &next));
    double bound = 0;
    check(weft_sparse_gershgorin(y, &bound));
    check(weft_sparse_scale(y, weft_real(1 / bound)));
    check(weft_sparse_add_to_diagonal(z, weft_real(1)));
    double error = INFINITY;
    for (int iteration = 0; iteration < MOST_ITERATIONS && error >= CONVERGED; iteration++) {
        multiply(context, -0.5, z, y, t);
        check(weft_sparse_add_to_diagonal(t, weft_real(0.5)));
        error = 2 * weft_sparse_largest(t);
        if (rank == 0) {
            printf("iteration %2d: |1 - Z Y| %.2e\n", iteration, error);
        }
        check(weft_sparse_add_to_diagonal(t, weft_real(1)));
        multiply(context, 1, y, t, next);
        swap(&y, &next);
        multiply(context, 1, t, z, next);
        swap(&z, &next);
    }
    check(weft_sparse_scale(z, weft_real(1 / sqrt(bound))));
    weft_sparse_free(y);
    weft_sparse_free(t);
    weft_sparse_free(next);
    *matrix = z;
    return error;
}

static int run(int rank, const int shape[2], int count, char **arguments) {
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    check(weft_context_create(MPI_COMM_WORLD, &context));
    check(weft_grid_create(context, shape[0], shape[1], WEFT_ROW_MAJOR, &grid));
    weft_sparse *matrix = load(context, grid, shape, arguments[1], arguments + 3, count - 3);
    const int has_converged = invert_root(context, &matrix, rank) < CONVERGED;
    if (has_converged) {
        check(weft_sparse_save(matrix, arguments[2]));
    } else if (rank == 0) {
        fputs("inverse_root: no convergence. Is the matrix positive definite?\n", stderr);
    }
    weft_sparse_free(matrix);
    weft_grid_free(grid);
    weft_context_free(context);
    return !has_converged;
}

int main(int count, char **arguments) {
    int provided = 0;
    int rank = 0;
    int ranks = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int shape[2] = {0, 0};
    MPI_Dims_create(ranks, 2, shape);
    if (count < 4 && rank == 0) {
        fputs("usage: inverse_root OVERLAP RESULT BLOCK_SIZE...\n", stderr);
    }
    const int status = count < 4 ? 2 : run(rank, shape, count, arguments);
    MPI_Finalize();
    return status;
}
