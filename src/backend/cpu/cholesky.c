/* The Cholesky factorisation of a small local matrix. Not every BLAS comes with a LAPACK. */
#include "backend/backend.h"
#include "base/element.h"
#include "base/integers.h"

#include <complex.h>
#include <math.h>

#define ELEMENT float
#define REAL float
#define CONJUGATE(x) (x)
#define NAMED(name) name##_float32
#include "backend/cpu/typed_cholesky.h"
#define ELEMENT double
#define REAL double
#define CONJUGATE(x) (x)
#define NAMED(name) name##_float64
#include "backend/cpu/typed_cholesky.h"
#define ELEMENT float complex
#define REAL float
#define CONJUGATE(x) conjf(x)
#define NAMED(name) name##_complex64
#include "backend/cpu/typed_cholesky.h"
#define ELEMENT double complex
#define REAL double
#define CONJUGATE(x) conj(x)
#define NAMED(name) name##_complex128
#include "backend/cpu/typed_cholesky.h"

enum { PLAIN_ORDER = 16 };

int64_t backend_cholesky(const Backend *backend, weft_type type, void *a, int64_t order,
                         int64_t stride) {
    static int64_t (*const by_type[ELEMENT_TYPES])(void *, int64_t, int64_t) = {
        factor_columns_float32, factor_columns_float64, factor_columns_complex64,
        factor_columns_complex128};
    if (order <= PLAIN_ORDER) {
        return by_type[type](a, order, stride);
    }
    const int64_t cut = round_up(order / 3 + 1, PLAIN_ORDER);
    const int64_t done = backend_cholesky(backend, type, a, cut, stride);
    if (done < cut) {
        return done;
    }
    const int64_t rest = order - cut;
    char *corner = (char *)a + cut * elements[type].bytes;
    char *second = corner + cut * stride * elements[type].bytes;
    backend_solve(backend, &(SolveTask){type, WEFT_RIGHT, WEFT_OP_C, true, false, rest, cut,
                                        weft_real(1), a, corner, stride, stride});
    backend_gemm(backend,
                 &(GemmTask){type, WEFT_OP_N, WEFT_OP_C, rest, rest, cut, weft_real(-1),
                             weft_real(1), corner, corner, second, stride, stride, stride});
    return cut + backend_cholesky(backend, type, second, rest, stride);
}
