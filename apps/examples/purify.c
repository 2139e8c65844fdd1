/* McWeeny purification, as a linear-scaling electronic-structure code would use Weft.
 *
 * The Hamiltonian H is a chain of atoms with blocks of 5 and 13 orbitals, whose couplings decay
 * with distance. Some orbitals of each atom lie below a gap at 0, and the rest above. From P = (1 -
 * H)/2, P <- 3 P^2 - 2 P^3 converges to the projector on the occupied states: P^2 = P, and the
 * trace of P is their number. The filter keeps P sparse on the way.
 *
 * usage: mpirun -np RANKS purify [ATOMS] */
#include <weft.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_ATOM = 13, NEIGHBOURS = 4, MOST_ITERATIONS = 30 };

#define FILTER_EPS 1e-9
#define CONVERGED 1e-6

static void check(weft_status status) {
    if (status != WEFT_OK) {
        fprintf(stderr, "purify: %s\n", weft_error_message());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static int orbitals(int atom) {
    return atom % 3 == 0 ? LARGEST_ATOM : 5;
}

static int occupied(int atom) {
    return atom % 3 == 0 ? 4 : 1;
}

/* Symmetric. A row's couplings add up to less than 0.4, so the levels at -0.5 and 0.5 spread into
 * two bands that stay apart and within (-1, 1). */
static double hamiltonian(int atom, int orbital, int other_atom, int other_orbital) {
    if (atom == other_atom && orbital == other_orbital) {
        return orbital < occupied(atom) ? -0.5 : 0.5;
    }
    const double phase = (double)(atom * 16 + orbital + 1) * (other_atom * 16 + other_orbital + 1);
    return 0.014 * exp(-abs(atom - other_atom)) * sin(phase);
}

static void put_first_guess(weft_sparse *p, int atoms, int rank) {
    double block[LARGEST_ATOM * LARGEST_ATOM];
    for (int row = 0; row < atoms; row++) {
        for (int column = row - NEIGHBOURS; column <= row + NEIGHBOURS; column++) {
            if (weft_sparse_owner(p, row, column) != rank) {
                continue;
            }
            for (int j = 0; j < orbitals(column); j++) {
                for (int i = 0; i < orbitals(row); i++) {
                    block[i + j * orbitals(row)] =
                        ((row == column && i == j) - hamiltonian(row, i, column, j)) / 2;
                }
            }
            check(weft_sparse_put(p, row, column, block));
        }
    }
}

/* Returns the norm of P^2 - P. */
static double purify(weft_context *context, weft_sparse *p, weft_sparse *square, weft_sparse *next,
                     int rank) {
    const weft_op plain = WEFT_OP_N;
    double error = INFINITY;
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        weft_sparse_clear(square);
        check(weft_sparse_multiply(context, plain, plain, weft_real(1), p, p, weft_real(0), square,
                                   FILTER_EPS, 0));
        check(weft_sparse_add(context, plain, weft_real(1), square, weft_real(0), next));
        check(weft_sparse_add(context, plain, weft_real(-1), p, weft_real(1), next));
        error = weft_sparse_norm(next);
        const double trace = weft_sparse_trace(p).real;
        if (rank == 0) {
            printf("iteration %2d: trace %.8f, |P^2 - P| %.2e\n", iteration, trace, error);
        }
        if (error < CONVERGED) {
            break;
        }
        check(weft_sparse_add(context, plain, weft_real(1), square, weft_real(0), next));
        check(weft_sparse_multiply(context, plain, plain, weft_real(-2), square, p, weft_real(3),
                                   next, FILTER_EPS, 0));
        check(weft_sparse_add(context, plain, weft_real(1), next, weft_real(0), p));
    }
    return error;
}

static int run(weft_context *context, const weft_grid *grid, const int shape[2], int atoms,
               int rank) {
    int *sizes = calloc(3 * (size_t)atoms, sizeof *sizes);
    if (!sizes) {
        return MPI_Abort(MPI_COMM_WORLD, 1);
    }
    int electrons = 0;
    for (int atom = 0; atom < atoms; atom++) {
        sizes[atom] = orbitals(atom);
        electrons += occupied(atom);
    }
    /* With cyclic owners, one of three ranks would get all of the large atoms. */
    int *row_owners = sizes + atoms;
    int *column_owners = row_owners + atoms;
    check(weft_sparse_balance(atoms, sizes, shape[0], row_owners));
    check(weft_sparse_balance(atoms, sizes, shape[1], column_owners));
    weft_sparse *matrices[3] = {NULL};
    check(weft_sparse_create(grid, WEFT_FLOAT64, &(weft_blocking){atoms, sizes, row_owners},
                             &(weft_blocking){atoms, sizes, column_owners}, &matrices[0]));
    check(weft_sparse_create_like(matrices[0], &matrices[1]));
    check(weft_sparse_create_like(matrices[0], &matrices[2]));
    free(sizes);
    put_first_guess(matrices[0], atoms, rank);
    const double error = purify(context, matrices[0], matrices[1], matrices[2], rank);
    const double trace = weft_sparse_trace(matrices[0]).real;
    int64_t blocks = weft_sparse_local_blocks(matrices[0]);
    MPI_Allreduce(MPI_IN_PLACE, &blocks, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("%d occupied states; P has %.1f blocks in a row of %d\n", electrons,
               (double)blocks / atoms, atoms);
    }
    for (int i = 0; i < 3; i++) {
        weft_sparse_free(matrices[i]);
    }
    /* Without the filter, P would fill up. */
    return error < CONVERGED && fabs(trace - electrons) < 1e-5 && blocks < 60L * atoms ? 0 : 1;
}

int main(int count, char **arguments) {
    int provided = 0;
    int rank = 0;
    int ranks = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const long atoms = count > 1 ? strtol(arguments[1], NULL, 10) : 400;
    int shape[2] = {0, 0};
    MPI_Dims_create(ranks, 2, shape);

    weft_context *context = NULL;
    weft_grid *grid = NULL;
    check(weft_context_create(MPI_COMM_WORLD, &context));
    check(weft_grid_create(context, shape[0], shape[1], WEFT_ROW_MAJOR, &grid));
    const int status = run(context, grid, shape, atoms > 0 ? (int)atoms : 1, rank);
    weft_grid_free(grid);
    weft_context_free(context);
    MPI_Finalize();
    return status;
}
