/* What libFuzzer calls, and what every harness needs. */
#pragma once

#include "weft.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* The one context of the process, on one rank. */
static inline weft_context *fuzz_context(void) {
    static weft_context *context;
    if (!context) {
        int provided = 0;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
        REQUIRE(weft_context_create(MPI_COMM_WORLD, &context) == WEFT_OK);
        weft_context_set(context, WEFT_OPTION_THREADS, 1);
    }
    return context;
}
