/* Solves and solvers on ill-conditioned matrices, and solves on singular ones, beside ScaLAPACK's.
 */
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

static double own_a[AREA], own_x[AREA];
static int descriptor[] = {1, 0, ORDER, ORDER, BLOCK, BLOCK, 0, 0, ORDER};
static const int one = 1, order = ORDER;

#define WHOLE(own) own, &one, &one, descriptor

static void deal_out(void) {
    for (int i = 0; i < AREA; i++) {
        if (local_index(i) >= 0) {
            own_a[local_index(i)] = a[i];
            own_x[local_index(i)] = b[i];
        }
    }
}

static void collect(void) {
    for (int i = 0; i < AREA; i++) {
        x[i] = local_index(i) >= 0 ? own_x[local_index(i)] : 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, x, AREA, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* `flags` are the side, the triangle and the op. Every rank gets all of x. */
static void solve(int twin, const char *flags) {
    deal_out();
    TWIN(pdtrsm)
    (flags, flags + 1, flags + 2, "N", &order, &order, &(double){1}, WHOLE(own_a), WHOLE(own_x));
    collect();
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

/* vector = M vector, where a letter gives M from a triangle: N, T, or S for symmetric. */
static void apply(const double *matrix, char triangle, char way, long double *vector) {
    long double product[ORDER] = {0};
    for (int j = 0; j < ORDER; j++) {
        for (int i = triangle == 'L' ? j : 0; i < (triangle == 'L' ? ORDER : j + 1); i++) {
            product[i] += way != 'T' ? matrix[i + j * ORDER] * vector[j] : 0;
            product[j] +=
                way == 'T' || (way == 'S' && i != j) ? matrix[i + j * ORDER] * vector[i] : 0;
        }
    }
    memcpy(vector, product, sizeof product);
}

/* A side of an equation lists its factors from the right, each as a matrix and a way. L and H stand
 * for the lower factor and its transpose, however that is stored. */
static double residual(const char *const sides[2], char triangle) {
    long double squares = 0;
    for (int column = 0; column < ORDER; column += 11) {
        long double vectors[2][ORDER] = {0};
        for (int side = 0; side < 2; side++) {
            vectors[side][column] = 1;
            for (const char *factor = sides[side]; *factor; factor += 2) {
                const char way = (char)(!strchr("LH", factor[1])                  ? factor[1]
                                        : (factor[1] == 'L') == (triangle == 'L') ? 'N'
                                                                                  : 'T');
                apply(*factor == 'a' ? a : *factor == 'b' ? b : x, triangle, way, vectors[side]);
            }
        }
        for (int i = 0; i < ORDER; i++) {
            squares += (vectors[0][i] - vectors[1][i]) * (vectors[0][i] - vectors[1][i]);
        }
    }
    return (double)sqrtl(squares);
}

/* A Gaussian kernel with a small shift has a condition number of 1e11, and its factor has the root.
 */
static void test_solvers(char triangle) {
    static const char *const equations[][2] = {
        {"xHxL", "bS"}, {"aHxSaL", "bS"}, {"bNxN", ""}, {"bHbLxS", ""}};
    for (int i = 0; i < AREA; i++) {
        const int distance = i % ORDER - i / ORDER;
        b[i] = exp(-distance * distance / 50.0) + (distance == 0) * 1e-10;
    }
    for (int step = 0; step < 4; step++) {
        expect_context("solver %d, %c", step, triangle);
        double residuals[2];
        for (int twin = REFERENCE; twin <= WEFT; twin++) {
            int info = 0;
            deal_out();
            if (step == 1) {
                TWIN(pdsygst)
                (&one, &triangle, &order, WHOLE(own_x), WHOLE(own_a), &(double){0}, &info);
            } else if (step == 2) {
                TWIN(pdtrtri)(&triangle, "N", &order, WHOLE(own_x), &info);
            } else {
                (step == 0 ? TWIN(pdpotrf) : TWIN(pdpotri))(&triangle, &order, WHOLE(own_x), &info);
            }
            collect();
            EXPECT_EQUAL(info, 0);
            residuals[twin] = residual(equations[step], triangle);
        }
        EXPECT(residuals[WEFT] <= 5 * residuals[REFERENCE]);
        for (int i = 0; i < AREA && step < 2;
             i++) { /* the factor, beside a random matrix and alone */
            a[i] = step == 0 ? x[i] : a[i];
            b[i] = step == 0 ? random_real() : a[i];
        }
    }
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    context = descriptor[1] = grid_of("R", 2, 2);
    Cblacs_gridinfo(context, &(int){0}, &(int){0}, &position[0], &position[1]);
    random_seed(1);
    for (int number = 0; number < 8; number++) {
        const char flags[] = {"LR"[number % 2], "LU"[number / 2 % 2], "NT"[number / 4], '\0'};
        expect_context("%s", flags);
        test_ill_conditioned(flags);
        test_singular(flags);
    }
    test_solvers('L');
    test_solvers('U');
    Cblacs_exit(0);
}
