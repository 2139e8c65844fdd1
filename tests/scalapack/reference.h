/* The real ScaLAPACK's BLACS and routines. The tests that include this link libweft_pblas and not
 * libweft_scalapack, so the plain names are the reference's. */
#pragma once

#include "scalapack/blacs.h"
#include "scalapack/routines.h"

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridmap(int *context, const int *map, int stride, int rows, int columns);
void Cblacs_gridexit(int context);
void Cblacs_exit(int keep_mpi);
void Cdgesd2d(int context, int m, int n, const double *a, int stride, int row, int column);
void Cdgerv2d(int context, int m, int n, double *a, int stride, int row, int column);
int numroc_(const int *extent, const int *block, const int *part, const int *source,
            const int *parts);

#define DECLARE_REFERENCE(routine, family, KIND, T) void routine##_(WEFT_##KIND##_PARAMETERS(T));
FOR_EACH_FORTRAN_ROUTINE(DECLARE_REFERENCE)

/* -1 on the ranks that are left out. */
static inline int grid_of(const char *order, int rows, int columns) {
    int context = 0;
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, order, rows, columns);
    return context;
}
