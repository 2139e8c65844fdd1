/* What mpirun or srun has told this process. Unlike MPI, that can be asked without the other
 * ranks, after MPI_Finalize, and when the program's MPI is not Weft's. */
#pragma once

/* The rank in the whole job; 0 if there is no launcher. */
int launcher_rank(void);

/* How many of the job's ranks are on this node; 0 if the launcher does not say. */
int launcher_node_ranks(void);

/* This rank's place among those; -1 if the launcher does not say. */
int launcher_node_rank(void);
