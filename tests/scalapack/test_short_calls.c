/* Short calls, which the drop-in passes on, with all their matrices anywhere in one array. They
 * must give what ScaLAPACK makes of inputs that lie in another. */
#include "scalapack/arrays.h"
#include "support/expect.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { ORDER = 14, CASES = 600 };

#define OWN_OR_DROP_IN(routine)                                                                    \
    (twin == WEFT ? (routine) : (__extension__(__typeof__(routine) *) dlsym(scalapack, #routine)))

static void compare(void *scalapack, const TestGrid *grid, int kind) {
    Array x = random_array(grid, WEFT_FLOAT64, (int[]){ORDER, ORDER}, 1 + random_below(5), false);
    const int n = 1 + random_below(4);
    int at[6];
    for (int i = 0; i < 6; i++) {
        at[i] = 1 + random_below(one_in(2) ? 2 : ORDER - n + 1);
    }
    double *inputs = test_allocate(x.count, sizeof(double));
    memcpy(inputs, x.twins[REFERENCE], (size_t)x.count * sizeof(double));
    const int *d = x.descriptor;
    const double two = 2;
    for (int twin = REFERENCE; twin <= WEFT && grid->context >= 0; twin++) {
        double *c = x.twins[twin];
        const double *in = twin == WEFT ? c : inputs;
#define INPUT(i) in, at + (i), at + (i) + 1, d
#define RESULT c, at + 4, at + 5, d
        if (kind == 0) {
            OWN_OR_DROP_IN(pdgemm_)("N", "T", &n, &n, &n, &two, INPUT(0), INPUT(2), &two, RESULT);
        } else if (kind == 1) {
            OWN_OR_DROP_IN(pdsymm_)("R", "L", &n, &n, &two, INPUT(0), INPUT(2), &two, RESULT);
        } else if (kind == 2) {
            OWN_OR_DROP_IN(pdsyrk_)("U", "N", &n, &n, &two, INPUT(0), &two, RESULT);
        } else if (kind == 3) {
            OWN_OR_DROP_IN(pdtrmm_)("R", "L", "N", "N", &n, &n, &two, INPUT(0), RESULT);
        } else {
            OWN_OR_DROP_IN(pdtran_)(&n, &n, &two, INPUT(0), &two, RESULT);
        }
    }
    free(inputs);
    array_compare_and_free(&x);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    void *scalapack = dlopen(SCALAPACK_FILE, RTLD_NOW);
    EXPECT(scalapack);
    random_seed(1);
    for (int number = 0; number < CASES;) {
        const TestGrid grid = random_grid(true);
        for (const int end = number + CASES / 6; number < end; number++) {
            expect_context("case %d", number);
            compare(scalapack, &grid, number % 5);
        }
        grid_free(&grid);
    }
    Cblacs_exit(0);
}
