/* Communicators as Fortran holds them. The standard ABI of MPI 5 has other names for this. */
#pragma once

#include <mpi.h>

#if defined(MPI_ABI_VERSION) && MPI_ABI_VERSION >= 1
#define COMM_FROM_FORTRAN MPI_Comm_fromint
#define COMM_TO_FORTRAN MPI_Comm_toint
#else
#define COMM_FROM_FORTRAN MPI_Comm_f2c
#define COMM_TO_FORTRAN MPI_Comm_c2f
#endif
