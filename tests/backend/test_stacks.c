/* The stack kernel that WEFT_SIMD names, for every shape up to 33 x 33 x 33 in every type, against
 * a triple loop. Blocks have exactly their size, so that a sanitizer sees any access past them. */
#include "backend/blas/blas.h"
#include "support/expect.h"
#include "support/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST = 33, SIDE = 70 };

/* Every block is a corner of one of these, so that the sums grow from one k to the next. */
static double complex whole_a[SIDE][SIDE], whole_b[SIDE][SIDE], whole_c[SIDE][SIDE];

static void *corner(weft_type type, double complex whole[SIDE][SIDE], int rows, int columns) {
    const size_t bytes = (size_t)rows * (size_t)columns * (size_t)weft_type_size(type);
    EXPECT(bytes > 0);
    void *block = malloc(bytes);
    EXPECT(block);
    for (int j = 0; j < columns; j++) {
        for (int i = 0; i < rows; i++) {
            value_set(type, block, i + j * rows, whole[i][j]);
        }
    }
    return block;
}

/* The group has the product for k, and one for k = 1. `sums` holds the two added. */
static void check_shape(const Backend *backend, weft_type type, int m, int n, int k,
                        double complex sums[SIDE][SIDE]) {
    expect_context("%s, %d x %d x %d", weft_type_name(type), m, n, k);
    const BlockProduct products[] = {
        {corner(type, whole_a, m, k), corner(type, whole_b, k, n), k, 0},
        {corner(type, whole_a, m, 1), corner(type, whole_b, 1, n), 1, 0}};
    float norm = -1;
    const ProductGroup group = {corner(type, whole_c, m, n), &norm, products, 2, one_in(2)};
    if (group.is_fresh) {
        memset(group.c, 0xff, (size_t)m * (size_t)n * (size_t)weft_type_size(type));
    }
    const weft_scalar alpha = {0.5, type_is_complex(type) && one_in(2) ? -0.25 : 0};
    const Venue venue = backend_stack(backend, &(Stack){type, m, n, alpha, &group, 1});
    EXPECT_EQUAL(venue, m > LARGEST && n > LARGEST ? ON_BLAS : ON_KERNEL);
    const double tolerance = value_tolerance(type) * (k + 2);
    double squares = 0;
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < m; i++) {
            const double complex got = value_get(type, group.c, i + j * m);
            const double complex miss =
                got - value_of(alpha) * sums[i][j] - (group.is_fresh ? 0 : whole_c[i][j]);
            EXPECT(fabs(creal(miss)) <= tolerance && fabs(cimag(miss)) <= tolerance);
            squares += creal(got) * creal(got) + cimag(got) * cimag(got);
        }
    }
    EXPECT(norm >= 0 && norm <= 1.001 * squares);
    for (int i = 0; i < 2; i++) {
        free((void *)products[i].a);
        free((void *)products[i].b);
    }
    free(group.c);
}

static void check_type(const Backend *backend, weft_type type) {
    static double complex sums[SIDE][SIDE];
    for (int e = 0; e < SIDE * SIDE; e++) {
        const double complex unit = type_is_complex(type) ? I : 0;
        whole_a[e / SIDE][e % SIDE] = (float)random_real() + (float)random_real() * unit;
        whole_b[e / SIDE][e % SIDE] = (float)random_real() + (float)random_real() * unit;
        whole_c[e / SIDE][e % SIDE] = (float)random_real() + (float)random_real() * unit;
    }
    for (int k = 0; k <= LARGEST; k++) {
        for (int e = 0; e < SIDE * SIDE; e++) {
            const int l = k > 0 ? k - 1 : 0;
            sums[e / SIDE][e % SIDE] = (k > 0 ? sums[e / SIDE][e % SIDE] : 0) +
                                       whole_a[e / SIDE][l] * whole_b[l][e % SIDE];
        }
        for (int shape = 0; k > 0 && shape < LARGEST * LARGEST; shape++) {
            check_shape(backend, type, shape / LARGEST + 1, shape % LARGEST + 1, k, sums);
        }
    }
    check_shape(backend, type, SIDE, 7, LARGEST, sums);
    check_shape(backend, type, SIDE, SIDE - 1, LARGEST, sums);
}

int main(void) {
    Backend backend;
    if (backend_open(&backend) != WEFT_OK) {
        return SKIPPED;
    }
    EXPECT_OK(blas_open());
    for (int type = 0; type < 4; type++) {
        check_type(&backend, (weft_type)type);
    }
    return 0;
}
