/* A library that brings an MPI of its own, which passes for MPICH. */

#pragma GCC visibility push(default)

void pdgemm_(void) {}

void PMPI_Init(void) {}
