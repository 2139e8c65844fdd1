/* The stack kernels that WEFT_SIMD names, for every shape up to 33 x 33 x 33 in every type, against
 * a triple loop. The ops and the length of a group change from shape to shape.
 * Blocks have exactly their size, so that a sanitizer sees any access past them. */
#include "backend/blas/blas.h"
#include "support/expect.h"
#include "support/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST = 33, SIDE = 70, LONG_GROUP = 19 };

/* Every block is a corner of one of these, so that the sums grow from one k to the next. */
static double complex whole_a[SIDE][SIDE], whole_b[SIDE][SIDE], whole_c[SIDE][SIDE];

/* The block whose op is the corner. */
static void *corner(weft_type type, weft_op op, double complex whole[SIDE][SIDE], int rows,
                    int columns) {
    const size_t bytes = (size_t)rows * (size_t)columns * (size_t)weft_type_size(type);
    EXPECT(bytes > 0);
    void *block = malloc(bytes);
    EXPECT(block);
    for (int j = 0; j < columns; j++) {
        for (int i = 0; i < rows; i++) {
            value_set(type, block, op == WEFT_OP_N ? i + j * rows : j + i * columns,
                      op == WEFT_OP_C ? conj(whole[i][j]) : whole[i][j]);
        }
    }
    return block;
}

/* The stack has a group of equal products for k, and one product for k = 1. */
static void check_shape(const Backend *backend, weft_type type, int m, int n, int k,
                        const char ops[2], double complex sums[SIDE][SIDE]) {
    expect_context("%s, %s, %d x %d x %d", weft_type_name(type), ops, m, n, k);
    const weft_op op_a = (weft_op)ops[0];
    const weft_op op_b = (weft_op)ops[1];
    const int count = one_in(16) ? LONG_GROUP : 1;
    BlockProduct products[LONG_GROUP + 1 + PRODUCTS_AHEAD] = {
        {corner(type, op_a, whole_a, m, 1), corner(type, op_b, whole_b, 1, n)},
        {corner(type, op_a, whole_a, m, k), corner(type, op_b, whole_b, k, n)}};
    for (int i = 2; i < LONG_GROUP + 1 + PRODUCTS_AHEAD; i++) {
        products[i] = products[1];
    }
    float norm = -1;
    const ProductGroup group = {
        corner(type, WEFT_OP_N, whole_c, m, n), &norm, 1, count, m, n, k, one_in(2)};
    const ProductGroup groups[] = {group, {group.c, &norm, 0, 1, m, n, 1, false}};
    if (group.is_fresh) {
        memset(group.c, 0xff, (size_t)m * (size_t)n * (size_t)weft_type_size(type));
    }
    const weft_scalar alpha = {0.5, type_is_complex(type) && one_in(2) ? -0.25 : 0};
    backend_stack(backend, &(Stack){type, op_a, op_b, alpha, products, groups, 2});
    EXPECT_EQUAL(backend_stack_uses_blas(backend, m, n), m > LARGEST && n > LARGEST);
    const double tolerance = value_tolerance(type) * (k + 2) * count * (count > 1 ? 4 : 1);
    double squares = 0;
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < m; i++) {
            const double complex got = value_get(type, group.c, i + j * m);
            const double complex miss =
                got - value_of(alpha) * (count * sums[i][j] + whole_a[i][0] * whole_b[0][j]) -
                (group.is_fresh ? 0 : whole_c[i][j]);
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
    static const char *const ops[] = {"NN", "NT", "NC", "TN", "CN"};
    enum { OPS = sizeof ops / sizeof *ops };
    static double complex sums[SIDE][SIDE];
    for (int e = 0; e < SIDE * SIDE; e++) {
        const double complex unit = type_is_complex(type) ? I : 0;
        whole_a[e / SIDE][e % SIDE] = (float)random_real() + (float)random_real() * unit;
        whole_b[e / SIDE][e % SIDE] = (float)random_real() + (float)random_real() * unit;
        whole_c[e / SIDE][e % SIDE] = (float)random_real() + (float)random_real() * unit;
    }
    memset(sums, 0, sizeof sums);
    for (int k = 1; k <= LARGEST; k++) {
        for (int e = 0; e < SIDE * SIDE; e++) {
            sums[e / SIDE][e % SIDE] += whole_a[e / SIDE][k - 1] * whole_b[k - 1][e % SIDE];
        }
        for (int shape = 0; shape < LARGEST * LARGEST; shape++) {
            check_shape(backend, type, shape / LARGEST + 1, shape % LARGEST + 1, k,
                        ops[(shape + k) % OPS], sums);
        }
        for (int turn = 0; turn < 8; turn++) {
            check_shape(backend, type, k, k, k, "NN", sums);
        }
        for (int turn = 0; k <= 4 && turn < 64; turn++) {
            check_shape(backend, type, turn & 1 ? 4 : 1, turn & 2 ? 4 : 1, k, "NN", sums);
        }
    }
    for (int op = 0; op < OPS; op++) {
        check_shape(backend, type, SIDE, 7, LARGEST, ops[op], sums);
        check_shape(backend, type, SIDE, SIDE - 1, LARGEST, ops[op], sums);
    }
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
