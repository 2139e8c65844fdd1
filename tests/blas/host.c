/* A ScaLAPACK program on one rank that knows nothing of Weft, also built as a module. It checks a
 * product that the drop-in hands straight to BLAS, and one that goes through the library. */
#include "scalapack/reference.h"
#include "support/expect.h"

#include <math.h>
#include <mpi.h>

enum { ORDER = 150 };

static double a[ORDER * ORDER], b[ORDER * ORDER], c[ORDER * ORDER];

static void check_product(int context, int size) {
    const int one = 1;
    const int descriptor[] = {1, context, ORDER, ORDER, 16, 16, 0, 0, ORDER};
    pdgemm_("N", "N", &size, &size, &size, &(double){1}, a, &one, &one, descriptor, b, &one, &one,
            descriptor, &(double){0}, c, &one, &one, descriptor);
    for (int j = 0; j < size; j++) {
        for (int i = 0; i < size; i++) {
            double sum = 0;
            for (int l = 0; l < size; l++) {
                sum += a[i + l * ORDER] * b[l + j * ORDER];
            }
            EXPECT(fabs(c[i + j * ORDER] - sum) < 1e-12);
        }
    }
}

int main(void) {
    MPI_Init(NULL, NULL);
    for (int i = 0; i < ORDER * ORDER; i++) {
        a[i] = random_real();
        b[i] = random_real();
    }
    const int context = grid_of("R", 1, 1);
    check_product(context, 10);
    check_product(context, ORDER);
    Cblacs_gridexit(context);
    return MPI_Finalize();
}
