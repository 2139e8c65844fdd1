/* What the drop-in takes from the program's ScaLAPACK, which installs no header. */
#pragma once

void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);
void Cblacs_abort(int context, int code);

/* Unlike Cblacs_get, this gives an MPI handle without taking a slot in BLACS's table. */
void blacs_get_(const int *context, const int *what, int *value);
enum { BLACS_GRID_COMMUNICATOR = 10 };

/* A program may replace these two. PB_Cwarn formats into a buffer of 100 bytes. */
void PB_Cwarn(int context, int line, const char *routine, const char *format, ...);
void PB_Cabort(int context, const char *routine, int code);
