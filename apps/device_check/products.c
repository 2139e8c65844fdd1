/* Dense products against plain loops. */
#include "checks.h"
#include "product.h"

#include "base/element.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    const char *name;
    int64_t m, n, k;
    int steps;
    int64_t limit; /* in elements; 0 for none */
    int64_t sampling;
} DenseCase;

/* The nine pairs of ops also go through all eight ways in which the matrices can lie. */
static bool run(Device *device, weft_type type, const DenseCase *trial, int variants) {
    const double imaginary = elements[type].is_complex;
    printf("product %-10s %" PRId64 " x %" PRId64 " x %" PRId64 ", %s: ", elements[type].name,
           trial->m, trial->n, trial->k, trial->name);
    device->settings.memory_limit = trial->limit * elements[type].bytes;
    double error = 0;
    for (int variant = 0; variant < variants; variant++) {
        DenseProblem product = {
            .task = {type,
                     "NTC"[variant % 3],
                     "NTC" [variant / 3],
                     trial -> m,
                     trial -> n,
                     trial -> k,
                     { 0.75, -0.5 * imaginary },
                     .beta = variant % 2 ? weft_real(0) : (weft_scalar){-1.25, imaginary}},
            .steps = trial->steps,
            .is_resident = {variant & 4, variant & 2, (variant ^ variant >> 1) & 1}};
        product_open(&product, device, variant % 3);
        product_run(&product);
        error = fmax(error, product_error(&product, trial->sampling));
        product_close(&product);
    }
    device->settings.memory_limit = 0;
    return report_verdict(device, error);
}

bool products_check(Device *device, bool is_thorough) {
    enum { VARIANTS = 9, ON_ANY_DEVICE = 3 };
    static const DenseCase trials[] = {
        {"at once", 33, 17, 21, 1, 0, 1},
        {"in steps and strips", 47, 130, 70, 2, 1 << 14, 1},
        {"in tiles", 65, 49, 35, 2, 3000, 1},
        {"round the ring", 4099, 4101, 12001, 1, 0, 101},
        {"in large tiles", 3001, 2999, 2500, 2, 1 << 22, 67},
    };
    const size_t count = is_thorough ? sizeof trials / sizeof *trials : ON_ANY_DEVICE;
    bool is_right = true;
    for (weft_type type = 0; type < (weft_type)ELEMENT_TYPES; type++) {
        for (size_t i = 0; i < count && facts_allow(&device->facts, type); i++) {
            is_right &= run(device, type, &trials[i], i < ON_ANY_DEVICE ? VARIANTS : 2);
        }
    }
    return is_right;
}
