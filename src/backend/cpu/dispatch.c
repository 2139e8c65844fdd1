/* Choosing the kernels when the program runs, so that one binary suits every processor. */
#include "backend/cpu/kernels.h"

#include "base/status.h"

#include <stdlib.h>
#include <strings.h>

weft_status backend_open(Backend *backend) {
    const Kernels *widest_first[] = {
#ifdef __x86_64__
        __builtin_cpu_supports("avx512f") ? &kernels_avx512 : NULL,
        __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &kernels_avx2 : NULL,
#endif
        &kernels_portable,
    };
    const char *wanted = getenv("WEFT_SIMD");
    for (size_t i = 0; i < sizeof widest_first / sizeof(Kernels *); i++) {
        const Kernels *kernels = widest_first[i];
        if (kernels && (!wanted || !*wanted || strcasecmp(wanted, kernels->name) == 0)) {
            *backend = (Backend){.kernels = kernels, .solvers = kernels, .threads = 1};
            return WEFT_OK;
        }
    }
    return FAIL(WEFT_ERROR_UNAVAILABLE,
                "WEFT_SIMD is \"%s\": it must be portable, or avx2 or avx512 on a processor that "
                "has them",
                wanted);
}

const char *backend_simd_name(const Backend *backend) {
    return backend->kernels->name;
}

bool backend_has_wide_kernels(const Backend *backend) {
    return backend->kernels != &kernels_portable;
}

void backend_solve_portably(Backend *backend) {
    backend->solvers = &kernels_portable;
}
