/* Solves with ill-conditioned and singular triangles, beside ScaLAPACK's. */
#include "scalapack/arrays.h"
#include "support/expect.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { ORDER = 330, BLOCK = 12, AREA = ORDER * ORDER, ZERO_AT = 200 };

static int context, position[2];
static double a[AREA], b[AREA], x[AREA];

static int64_t local_index(int index) {
    const int row = index % ORDER;
    const int column = index / ORDER;
    const bool is_own = row / BLOCK % 2 == position[0] && column / BLOCK % 2 == position[1];
    return is_own ? row / BLOCK / 2 * BLOCK + row % BLOCK +
                        (column / BLOCK / 2 * BLOCK + column % BLOCK) * ORDER
                  : -1;
}

/* `flags` are the side, the triangle and the op. Every rank gets all of x. */
static void solve(int twin, const char *flags) {
    static double own_a[AREA], own_x[AREA];
    for (int i = 0; i < AREA; i++) {
        if (local_index(i) >= 0) {
            own_a[local_index(i)] = a[i];
            own_x[local_index(i)] = b[i];
        }
    }
    const int descriptor[] = {1, context, ORDER, ORDER, BLOCK, BLOCK, 0, 0, ORDER};
    const int one = 1;
    (twin == WEFT ? weft_pdtrsm : pdtrsm_)(flags, flags + 1, flags + 2, "N", &descriptor[2],
                                           &descriptor[2], &(double){1}, own_a, &one, &one,
                                           descriptor, own_x, &one, &one, descriptor);
    for (int i = 0; i < AREA; i++) {
        x[i] = local_index(i) >= 0 ? own_x[local_index(i)] : 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, x, AREA, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* An element of the product of op(A) and x, and the same for their magnitudes. */
static long double product(const char *flags, int index, long double *magnitude) {
    const bool is_left = flags[0] == 'L';
    const int own = is_left ? index % ORDER : index / ORDER;
    long double sum = 0;
    for (int l = 0; l < ORDER; l++) {
        const int row = is_left == (flags[2] == 'N') ? own : l;
        const int column = own + l - row;
        if (flags[1] == 'L' ? row >= column : row <= column) {
            const long double term =
                (long double)a[row + column * ORDER] * x[index + (l - own) * (is_left ? 1 : ORDER)];
            sum += term;
            *magnitude += fabsl(term);
        }
    }
    return sum;
}

/* By components, in units of the last place. Inverting a block would not keep it small. */
static double backward_error(const char *flags) {
    double worst = 0;
    for (int i = 0; i < AREA; i++) {
        if (local_index(i) >= 0) {
            long double magnitude = 0;
            const long double residual = product(flags, i, &magnitude) - b[i];
            EXPECT(isfinite(x[i]));
            worst = fmax(worst, (double)(fabsl(residual) / magnitude));
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return worst / DBL_EPSILON;
}

/* The condition number of a random triangle grows exponentially with its order. B is made from a
 * moderate solution, since a huge one would hide any residual. */
static void test_ill_conditioned(const char *flags) {
    for (int i = 0; i < AREA; i++) {
        a[i] = random_real();
        x[i] = random_real();
    }
    for (int i = 0; i < AREA; i++) {
        b[i] = local_index(i) >= 0 ? (double)product(flags, i, &(long double){0}) : 0;
    }
    solve(REFERENCE, flags);
    const double reference = backward_error(flags);
    solve(WEFT, flags);
    EXPECT(backward_error(flags) <= 3 * reference);
    double largest = 0;
    for (int i = 0; i < AREA; i++) {
        largest = fmax(largest, fabs(x[i]));
    }
    EXPECT(largest > 1e10); /* no digit of the solution is left */
}

/* What does not depend on the zero is solved, and all the rest is infinite or NaN. */
static void test_singular(const char *flags) {
    static double expected[AREA];
    for (int i = 0; i < AREA; i++) {
        a[i] = i % (ORDER + 1) == 0 ? 1 : random_real() / ORDER;
        b[i] = random_real();
    }
    a[(int64_t)ZERO_AT * (ORDER + 1)] = 0;
    solve(REFERENCE, flags);
    memcpy(expected, x, sizeof x);
    solve(WEFT, flags);
    int finite = 0;
    for (int i = 0; i < AREA; i++) {
        EXPECT(isfinite(expected[i]) ? fabs(x[i] - expected[i]) < 1e-13 : !isfinite(x[i]));
        finite += isfinite(x[i]) != 0;
    }
    EXPECT(finite == ZERO_AT * ORDER || finite == (ORDER - ZERO_AT - 1) * ORDER);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    context = grid_of("R", 2, 2);
    Cblacs_gridinfo(context, &(int){0}, &(int){0}, &position[0], &position[1]);
    random_seed(1);
    for (int number = 0; number < 8; number++) {
        const char flags[] = {"LR"[number % 2], "LU"[number / 2 % 2], "NT"[number / 4], '\0'};
        expect_context("%s", flags);
        test_ill_conditioned(flags);
        test_singular(flags);
    }
    Cblacs_exit(0);
}
