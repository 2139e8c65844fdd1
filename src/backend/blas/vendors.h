/* What the BLAS standard leaves out: a library's name, its threads, and how many may call it. */
#pragma once

#include "backend/backend.h"
#include "backend/blas/routines.h"

typedef struct {
    char name[256], core[128];
    const char *file;
    int most_callers;
    /* NULL if OpenMP's count is the only setting. Restoring is for a change that was noted. */
    void (*set_threads)(int count, BlasThreads *before);
    void (*restore_threads)(const BlasThreads *before);
} BlasVendor;

/* Asks only the library that holds the routines, since others may be loaded and idle. */
void vendor_identify(const BlasRoutines *routines, BlasVendor *vendor);
