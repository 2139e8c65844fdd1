/* weft_blas_gemm in a program that has no BLAS of its own, and no MPI running. */
#include "support/expect.h"
#include "support/values.h"

#include <stdlib.h>

enum { STRIDE = 7, ELEMENTS = STRIDE * STRIDE };

static void *random_matrix(weft_type type) {
    void *matrix = test_allocate(ELEMENTS, weft_type_size(type));
    for (int e = 0; e < ELEMENTS; e++) {
        value_set(type, matrix, e, random_real() + random_real() * I);
    }
    return matrix;
}

/* C = alpha * A^H * B + beta * C, and the rest of C's array stays. */
static void check_product(weft_type type, int m, int n, int k) {
    expect_context("%s, %d x %d x %d", weft_type_name(type), m, n, k);
    const weft_scalar alpha = {2, type_is_complex(type) ? 0.5 : 0};
    const weft_scalar beta = {3, type_is_complex(type) ? -1 : 0};
    void *a = random_matrix(type);
    void *b = random_matrix(type);
    void *c = random_matrix(type);
    double complex expected[ELEMENTS];
    for (int e = 0; e < ELEMENTS; e++) {
        const bool is_inside = e % STRIDE < m && e / STRIDE < n;
        expected[e] = value_get(type, c, e) * (is_inside ? value_of(beta) : 1);
        for (int l = 0; is_inside && l < k; l++) {
            expected[e] += value_of(alpha) * conj(value_get(type, a, l + e % STRIDE * STRIDE)) *
                           value_get(type, b, l + e / STRIDE * STRIDE);
        }
    }
    EXPECT_OK(weft_blas_gemm(type, WEFT_OP_C, WEFT_OP_N, m, n, k, alpha, a, STRIDE, b, STRIDE, beta,
                             c, STRIDE));
    for (int e = 0; e < ELEMENTS; e++) {
        EXPECT(cabs(value_get(type, c, e) - expected[e]) <= 4 * value_tolerance(type) * (k + 2));
    }
    free(a);
    free(b);
    free(c);
}

static weft_status try_product(int type, int op, int64_t m, int64_t a_stride) {
    static double values[ELEMENTS];
    double result[2];
    return weft_blas_gemm((weft_type)type, (weft_op)op, WEFT_OP_N, m, 1, 3, weft_real(1), values,
                          a_stride, values, 3, weft_real(0), result, 2);
}

int main(void) {
    for (int type = 0; type < 4; type++) {
        check_product((weft_type)type, 4, 5, 6);
        check_product((weft_type)type, 4, 5, 0);
        check_product((weft_type)type, 0, 5, 6);
    }
    expect_context("refusals");
    EXPECT_OK(try_product(WEFT_FLOAT64, 'N', 2, 2));
    EXPECT_EQUAL(try_product(4, 'N', 2, 2), WEFT_ERROR_ARGUMENT);
    EXPECT_EQUAL(try_product(WEFT_FLOAT64, 'X', 2, 3), WEFT_ERROR_ARGUMENT);
    EXPECT_EQUAL(try_product(WEFT_FLOAT64, 'N', -1, 2), WEFT_ERROR_ARGUMENT);
    EXPECT_EQUAL(try_product(WEFT_FLOAT64, 'T', 2, 2), WEFT_ERROR_ARGUMENT);
    EXPECT_EQUAL(weft_blas_set_threads(0), WEFT_ERROR_ARGUMENT);
    return 0;
}
