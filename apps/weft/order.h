#pragma once

/* For qsort and bsearch on doubles, or on structs that start with one. */
static inline int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}
