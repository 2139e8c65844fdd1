/* How many ranks the cases may use: the run's, or those that are planned for. */
#pragma once

int run_ranks(void);

/* How the user asks for more: "mpirun -np" or "--ranks". */
const char *run_ranks_option(void);

void run_ranks_pretend(int ranks);
