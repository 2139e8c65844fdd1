/* Prints the table of product_speeds.c from this machine's dgemm. It counts processor time and
 * keeps the best of several passes, so that other programs disturb it little. */
#include "backend/blas/blas.h"
#include "product_speeds.h"
#include "support/expect.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { PASSES = 7, ENTRIES = SPEED_SIZES * SPEED_SIZES * SPEED_SIZES, POOL_ELEMENTS = 32 << 20 };

#define LEAST_SECONDS 4e-3

static double processor_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* As in a multiply, each product has new panels, which no cache holds, and the same C. */
static const double *fresh_panel(const double *pool, int64_t elements) {
    static int64_t used;
    used = used + elements > POOL_ELEMENTS ? elements : used + elements;
    return pool + used - elements;
}

static double flops_per_second(int entry, const double *pool, double *c) {
    GemmTask task = {.type = WEFT_FLOAT64,
                     .op_a = WEFT_OP_N,
                     .op_b = WEFT_OP_N,
                     .m = speed_size(entry / SPEED_SIZES / SPEED_SIZES),
                     .n = speed_size(entry / SPEED_SIZES % SPEED_SIZES),
                     .k = speed_size(entry % SPEED_SIZES),
                     .alpha = {1, 0},
                     .beta = {1, 0},
                     .c = c};
    task.a_stride = task.c_stride = task.m;
    task.b_stride = task.k;
    for (int64_t calls = 1;; calls *= 2) {
        double seconds = -processor_seconds();
        for (int64_t call = 0; call < calls; call++) {
            task.a = fresh_panel(pool, task.m * task.k);
            task.b = fresh_panel(pool, task.k * task.n);
            blas_gemm(&task);
        }
        seconds += processor_seconds();
        if (seconds > LEAST_SECONDS) {
            return (double)(2 * calls * task.m * task.n * task.k) / seconds;
        }
    }
}

int main(void) {
    EXPECT_OK(blas_open());
    blas_set_threads(1);
    const int64_t longest = speed_size(SPEED_SIZES - 1);
    double *pool = test_allocate(POOL_ELEMENTS + longest * longest, sizeof(double));
    for (int64_t i = 0; i < POOL_ELEMENTS; i++) {
        pool[i] = random_real();
    }
    double speeds[ENTRIES] = {0};
    double best = 0;
    for (int i = 0; i < PASSES * ENTRIES; i++) {
        double *speed = &speeds[i % ENTRIES];
        *speed = fmax(*speed, flops_per_second(i % ENTRIES, pool, pool + POOL_ELEMENTS));
        best = fmax(best, *speed);
    }
    printf("%s, %s kernels, at best %.1f GFLOP/s\n", blas_name(), blas_core(), best / 1e9);
    for (int entry = 0; entry < ENTRIES; entry++) {
        printf("%s%.0f%s", entry % SPEED_SIZES ? "" : "{", 1000 * speeds[entry] / best,
               (entry + 1) % SPEED_SIZES ? ", " : "},\n");
    }
    return 0;
}
