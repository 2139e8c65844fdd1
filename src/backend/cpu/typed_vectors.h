/* Passes over elements that lie one after the other. Part of typed_kernels.h. */

/* Without their signs, the bits of numbers rise as the numbers do, and NaN's are the highest. */
INLINE REAL TYPED(largest_part)(const REAL *numbers, int64_t count) {
    const LANE_INDEX magnitude = _Generic((REAL)0, float : INT32_MAX, double : INT64_MAX);
    LANE_INDEX most = 0;
#pragma omp simd reduction(max : most)
    for (int64_t i = 0; i < count; i++) {
        LANE_INDEX bits;
        memcpy(&bits, numbers + i, sizeof bits);
        most = (bits & magnitude) > most ? bits & magnitude : most;
    }
    REAL largest;
    memcpy(&largest, &most, sizeof largest);
    return largest;
}

static double TYPED(largest)(const void *values, int64_t count) {
    const REAL *x = values;
    const double part = TYPED(largest_part)(x, count * COMPONENTS);
    if (COMPONENTS == 1 || part == 0 || !isfinite(part)) {
        return part;
    }
    const double scale = part > 0x1p400 ? 0x1p-600 : part < 0x1p-400 ? 0x1p600 : 1;
    double most = 0;
#pragma omp simd reduction(max : most)
    for (int64_t i = 0; i < count; i++) {
        const double real = x[2 * i] * scale;
        const double imaginary = x[2 * i + 1] * scale;
        const double square = real * real + imaginary * imaginary;
        most = square > most ? square : most;
    }
    return sqrt(most) / scale;
}

/* The sum of conj(a) * b, in double whatever the type. */
static weft_scalar TYPED(dot_product)(const void *a, const void *b, int64_t count) {
    const REAL *x = a;
    const REAL *y = b;
    double real = 0;
    double imaginary = 0;
#pragma omp simd reduction(+ : real, imaginary)
    for (int64_t i = 0; i < count; i++) {
#if COMPONENTS == 1
        real += (double)x[i] * y[i];
#else
        real += (double)x[2 * i] * y[2 * i] + (double)x[2 * i + 1] * y[2 * i + 1];
        imaginary += (double)x[2 * i] * y[2 * i + 1] - (double)x[2 * i + 1] * y[2 * i];
#endif
    }
    return (weft_scalar){real, imaginary};
}

INLINE void TYPED(scale_element)(REAL *x, const REAL *factor) {
#if COMPONENTS == 1
    *x *= *factor;
#else
    const REAL real = x[0] * factor[0] - x[1] * factor[1];
    x[1] = x[0] * factor[1] + x[1] * factor[0];
    x[0] = real;
#endif
}

static void TYPED(scale_each)(void *values, int64_t count, const void *factors,
                              bool is_one_factor) {
    REAL *x = values;
    const REAL *by = factors;
    if (is_one_factor) {
        const REAL factor[2] = {by[0], by[COMPONENTS - 1]};
#pragma omp simd
        for (int64_t i = 0; i < count * COMPONENTS; i += COMPONENTS) {
            TYPED(scale_element)(x + i, factor);
        }
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < count * COMPONENTS; i += COMPONENTS) {
        TYPED(scale_element)(x + i, by + i);
    }
}
