/* The one way to BLAS, whoever made it: Fortran's symbols, and what its vendor offers beside them.
 * A process has one, chosen at the first call. */
#pragma once

#include "backend/backend.h"

/* The other functions need this to have succeeded. */
weft_status blas_open(void);

const char *blas_name(void);
const char *blas_core(void);
const char *blas_file(void);

/* How many threads may be inside BLAS at once. */
int blas_most_callers(void);

/* Sets how many threads BLAS uses for a call from this thread, and returns what to put back. Some
 * vendors keep one setting for the process and others one for each thread. So the main thread sets
 * it first, and then each thread that calls. */
BlasThreads blas_set_threads(int count);
void blas_restore_threads(const BlasThreads *before);

/* Sizes and strides may pass BLAS's int, and sizes may be 0. */
void blas_gemm(const GemmTask *task);
