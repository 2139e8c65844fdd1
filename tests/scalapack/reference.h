/* The real ScaLAPACK's BLACS and routines. The tests that include this link libweft_pblas and not
 * libweft_scalapack, so the plain names are the reference's. */
#pragma once

#include "scalapack/blacs.h"
#include "scalapack/routines.h"

void Cblacs_get(WEFT_INT context, WEFT_INT what, WEFT_INT *value);
void Cblacs_gridinit(WEFT_INT *context, const char *order, WEFT_INT rows, WEFT_INT columns);
void Cblacs_gridmap(WEFT_INT *context, const WEFT_INT *map, WEFT_INT stride, WEFT_INT rows,
                    WEFT_INT columns);
void Cblacs_gridexit(WEFT_INT context);
void Cblacs_exit(WEFT_INT keep_mpi);
void Cdgesd2d(WEFT_INT context, WEFT_INT m, WEFT_INT n, const double *a, WEFT_INT stride,
              WEFT_INT row, WEFT_INT column);
void Cdgerv2d(WEFT_INT context, WEFT_INT m, WEFT_INT n, double *a, WEFT_INT stride, WEFT_INT row,
              WEFT_INT column);
WEFT_INT numroc_(const WEFT_INT *extent, const WEFT_INT *block, const WEFT_INT *part,
                 const WEFT_INT *source, const WEFT_INT *parts);

#define DECLARE_REFERENCE(routine, family, KIND, T) void routine##_(WEFT_##KIND##_PARAMETERS(T));
FOR_EACH_FORTRAN_ROUTINE(DECLARE_REFERENCE)

/* -1 on the ranks that are left out. */
static inline WEFT_INT grid_of(const char *order, WEFT_INT rows, WEFT_INT columns) {
    WEFT_INT context = 0;
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, order, rows, columns);
    return context;
}
