/* What the drop-in takes from the program's ScaLAPACK, which installs no header. */
#pragma once

#include <stddef.h>

void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);
void Cblacs_abort(int context, int code);

/* Unlike Cblacs_get, this gives an MPI handle without taking a slot in BLACS's table. */
void blacs_get_(const int *context, const int *what, int *value);
enum { BLACS_GRID_COMMUNICATOR = 10 };

/* A program may replace these two. PB_Cwarn formats into a buffer of 100 bytes. */
void PB_Cwarn(int context, int line, const char *routine, const char *format, ...);
void PB_Cabort(int context, const char *routine, int code);

/* The solvers' checks of one descriptor, and of the ranks' agreement on one or two. */
#define CHECKED_MATRIX(x)                                                                          \
    const int *m##x, const int *m##x##_position, const int *n##x, const int *n##x##_position,      \
        const int *i##x, const int *j##x, const int *desc##x, const int *desc##x##_position
void chk1mat_(CHECKED_MATRIX(a), int *info);
void pchk1mat_(CHECKED_MATRIX(a), const int *count, const int *extras, const int *positions,
               int *info);
void pchk2mat_(CHECKED_MATRIX(a), CHECKED_MATRIX(b), const int *count, const int *extras,
               const int *positions, int *info);
void pxerbla_(const int *context, const char *routine, const int *argument, size_t routine_length);
