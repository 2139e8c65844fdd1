/* The loops of gemm_3m.c, which includes this once for each REAL. */

static void NAMED(split_column)(const void *column, int64_t length, bool conjugate, void *planes,
                                int64_t plane_size) {
    const REAL *restrict source = column;
    REAL *restrict real = planes;
    REAL *restrict imaginary = real + plane_size;
    REAL *restrict sum = imaginary + plane_size;
    const REAL sign = conjugate ? -1 : 1;
#pragma omp simd
    for (int64_t i = 0; i < length; i++) {
        real[i] = source[2 * i];
        imaginary[i] = sign * source[2 * i + 1];
        sum[i] = real[i] + imaginary[i];
    }
}

static void NAMED(join_column)(const GemmTask *task, const void *planes, int64_t plane_size,
                               void *column) {
    const REAL *restrict of_reals = planes;
    const REAL *restrict of_imaginaries = of_reals + plane_size;
    const REAL *restrict of_sums = of_imaginaries + plane_size;
    REAL *restrict target = column;
    const REAL alpha[2] = {(REAL)task->alpha.real, (REAL)task->alpha.imaginary};
    const REAL beta[2] = {(REAL)task->beta.real, (REAL)task->beta.imaginary};
    if (scalar_is(task->beta, 0)) {
        memset(target, 0, (size_t)task->m * sizeof(REAL[2]));
    }
#pragma omp simd
    for (int64_t i = 0; i < task->m; i++) {
        const REAL real = of_reals[i] - of_imaginaries[i];
        const REAL imaginary = of_sums[i] - of_reals[i] - of_imaginaries[i];
        const REAL old_real = target[2 * i];
        const REAL old_imaginary = target[2 * i + 1];
        target[2 * i] =
            alpha[0] * real - alpha[1] * imaginary + (beta[0] * old_real - beta[1] * old_imaginary);
        target[2 * i + 1] =
            alpha[0] * imaginary + alpha[1] * real + (beta[0] * old_imaginary + beta[1] * old_real);
    }
}

#undef REAL
#undef NAMED
