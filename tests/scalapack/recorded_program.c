/* A ScaLAPACK program on four ranks that knows nothing of Weft.
 *
 * usage: recorded_program [idle | second-half | exit | crash] */
#include "scalapack/reference.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ORDER = 100 };

static double a[2 * ORDER * ORDER], b[2 * ORDER * ORDER], c[2 * ORDER * ORDER];
static const int one = 1;

static void multiply(int context, int m, int corner) {
    const int descriptor[] = {1, context, ORDER, ORDER, 8, 8, 0, 0, ORDER};
    pdgemm_("T", "N", &m, &(int){70}, &(int){80}, &(double){0.5}, a, &corner, &one, descriptor, b,
            &one, &one, descriptor, &(double){0}, c, &one, &one, descriptor);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    const int square = grid_of("R", 2, 2);
    const int first_half = grid_of("R", 1, 2);
    int second_half = 0;
    Cblacs_get(0, 0, &second_half);
    Cblacs_gridmap(&second_half, (int[]){2, 3}, 1, 1, 2);
    if (count > 1 && (strcmp(arguments[1], "exit") == 0 || strcmp(arguments[1], "crash") == 0)) {
        multiply(square, 20, 1);
        MPI_Barrier(MPI_COMM_WORLD);
        int rank = 0;
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        if (rank > 0) {
            pause(); /* until the launcher ends them */
        }
        (arguments[1][0] == 'e' ? exit : _Exit)(0);
    }
    if (count > 1) {
        if (strcmp(arguments[1], "second-half") == 0 && second_half >= 0) {
            multiply(second_half, 20, 1);
        }
        return MPI_Finalize();
    }

    for (int repeat = 0; repeat < 3; repeat++) {
        multiply(square, 60, 5);
    }
    multiply(square, 0, 1);
    multiply(first_half >= 0 ? first_half : second_half, 20, 1);

    const int uneven[] = {2, square, ORDER, ORDER, 3, 5, 7, 4, 1, -1, ORDER};
    const int even[] = {1, square, ORDER, ORDER, 8, 8, 0, 0, ORDER};
    const int half[] = {1, second_half, ORDER, ORDER, 9, 9, 0, 1, ORDER};
    pztranc_(&(int){30}, &(int){40}, (double[]){1, -2}, a, &one, &one, uneven, (double[]){0, 0}, c,
             &one, &one, even);
    pdgemr2d_(&(int){50}, &(int){60}, a, &one, &one, half, c, &one, &one, even, &square);
    MPI_Finalize();
}
