/* How near a product of matrices on the host comes to the vendor's BLAS on resident ones. */
#include "checks.h"
#include "product.h"

#include "base/element.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>

enum { TIMED_RUNS = 5, SAMPLES_PER_EDGE = 24 };

/* The best of several runs, after one that compiles kernels and pins buffers. A run from the host
 * includes everything from the first upload until C is back. */
static bool time_product(Device *device, int64_t order, bool is_resident, double *seconds) {
    const weft_type type = device->facts.has_float64 ? WEFT_FLOAT64 : WEFT_FLOAT32;
    DenseProblem product = {
        .task = {type, WEFT_OP_N, WEFT_OP_N, order, order, order, .alpha = {1, 0}},
        .steps = 1,
        .is_resident = {is_resident, is_resident, is_resident}};
    product_open(&product, device, 0);
    product_run(&product);
    *seconds = INFINITY;
    for (int run = 0; run < TIMED_RUNS; run++) {
        const double start = omp_get_wtime();
        product_run(&product);
        *seconds = fmin(*seconds, omp_get_wtime() - start);
    }
    printf("product %-10s order %" PRId64 ", %-14s %8.4f s, %8.1f GFLOP/s: ", elements[type].name,
           order, is_resident ? "resident:" : "from the host:", *seconds,
           2 * pow((double)order, 3) / *seconds / 1e9);
    const double error = product_error(&product, order / SAMPLES_PER_EDGE + 1);
    product_close(&product);
    return report_verdict(device, error);
}

bool dense_time(Device *device, int64_t order) {
    double resident = 0;
    double streamed = 0;
    if (!time_product(device, order, true, &resident) ||
        !time_product(device, order, false, &streamed)) {
        return false;
    }
    printf("From the host it has %.0f%% of the speed on resident data.\n",
           100 * resident / streamed);
    return true;
}
