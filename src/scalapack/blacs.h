/* What the drop-in takes from the program's ScaLAPACK, which installs no header. */
#pragma once

#include "weft_pblas.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void Cblacs_gridinfo(WEFT_INT context, WEFT_INT *rows, WEFT_INT *columns, WEFT_INT *row,
                     WEFT_INT *column);
void Cblacs_abort(WEFT_INT context, WEFT_INT code);

/* Unlike Cblacs_get, this gives an MPI handle without taking a slot in BLACS's table. */
void blacs_get_(const WEFT_INT *context, const WEFT_INT *what, WEFT_INT *value);
enum { BLACS_GRID_COMMUNICATOR = 10 };

/* A program may replace these two. PB_Cwarn formats into a buffer of 100 bytes. */
void PB_Cwarn(WEFT_INT context, WEFT_INT line, const char *routine, const char *format, ...);
void PB_Cabort(WEFT_INT context, const char *routine, WEFT_INT code);

/* The solvers' checks of one descriptor, and of the ranks' agreement on one or two. */
#define CHECKED_MATRIX(x)                                                                          \
    const WEFT_INT *m##x, const WEFT_INT *m##x##_position, const WEFT_INT *n##x,                   \
        const WEFT_INT *n##x##_position, const WEFT_INT *i##x, const WEFT_INT *j##x,               \
        const WEFT_INT *desc##x, const WEFT_INT *desc##x##_position
void chk1mat_(CHECKED_MATRIX(a), WEFT_INT *info);
void pchk1mat_(CHECKED_MATRIX(a), const WEFT_INT *count, const WEFT_INT *extras,
               const WEFT_INT *positions, WEFT_INT *info);
void pchk2mat_(CHECKED_MATRIX(a), CHECKED_MATRIX(b), const WEFT_INT *count, const WEFT_INT *extras,
               const WEFT_INT *positions, WEFT_INT *info);
void pxerbla_(const WEFT_INT *context, const char *routine, const WEFT_INT *argument,
              size_t routine_length);

/* Whether all these have integers of this build's width. */
WEFT_PBLAS_API bool weft_pblas_suits_host(void);
