/* How MPI libraries differ in their handles. */
#pragma once

#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>

/* Libraries with the same kind can stand in for each other, as MPICH and its descendants do. */
typedef enum { MPICH_HANDLES, OPEN_MPI_HANDLES, STANDARD_HANDLES } MpiHandles;

/* Those of the MPI that dlsym finds in a scope. */
static inline MpiHandles mpi_handles_in(void *scope) {
    int (*get_abi)(int *major, int *minor) = NULL;
    *(void **)&get_abi = dlsym(scope, "PMPI_Abi_get_version");
    int abi = -1;
    if (get_abi) {
        get_abi(&abi, &(int){0});
    }
    return abi >= 1                              ? STANDARD_HANDLES
           : dlsym(scope, "ompi_mpi_comm_world") ? OPEN_MPI_HANDLES
                                                 : MPICH_HANDLES;
}

/* Communicators as Fortran holds them. The standard ABI of MPI 5 has other names for this. */
#if defined(MPI_ABI_VERSION) && MPI_ABI_VERSION >= 1
#define COMM_FROM_FORTRAN MPI_Comm_fromint
#define COMM_TO_FORTRAN MPI_Comm_toint
#else
#define COMM_FROM_FORTRAN MPI_Comm_f2c
#define COMM_TO_FORTRAN MPI_Comm_c2f
#endif
