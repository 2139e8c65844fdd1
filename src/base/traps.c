#include "base/traps.h"

#include <fenv.h>
#include <stdbool.h>

static _Thread_local fenv_t saved;
static _Thread_local bool is_suspended;

void traps_suspend(int threads) {
#pragma omp parallel num_threads(threads)
    is_suspended = feholdexcept(&saved) == 0;
}

/* OpenMP may have replaced a thread meanwhile. The new one would have inherited the caller's. */
void traps_resume(int threads) {
    const fenv_t callers = saved;
#pragma omp parallel num_threads(threads)
    {
        fesetenv(is_suspended ? &saved : &callers);
        is_suspended = false;
    }
}
