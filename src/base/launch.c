#include "base/launch.h"

#include <stdbool.h>
#include <stdlib.h>

/* The value of the first variable that is set, or -1. */
static int first_number(const char *const *names) {
    for (; *names; names++) {
        const char *text = getenv(*names);
        if (text && *text) {
            return (int)strtol(text, NULL, 10);
        }
    }
    return -1;
}

/* Slurm comes last here and below: under an mpirun, its variables describe that one's daemons. */
int launcher_rank(void) {
    const int rank = first_number((const char *[]){"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                                   "PALS_RANKID", "SLURM_PROCID", NULL});
    return rank > 0 ? rank : 0;
}

int launcher_node_rank(void) {
    return first_number((const char *[]){"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                         "PALS_LOCAL_RANKID", "SLURM_LOCALID", NULL});
}

/* Slurm lists all nodes of a step: "4(x2),3" is two with four ranks, and then one with three. */
static int slurm_node_ranks(void) {
    char *cursor = getenv("SLURM_STEP_TASKS_PER_NODE");
    long node = first_number((const char *[]){"SLURM_NODEID", NULL});
    while (cursor && node >= 0) {
        const long ranks = strtol(cursor, &cursor, 10);
        const bool repeats = cursor[0] == '(' && cursor[1] == 'x';
        node -= repeats ? strtol(cursor + 2, &cursor, 10) : 1;
        if (node < 0) {
            return (int)ranks;
        }
        cursor += *cursor == ')';
        cursor = *cursor == ',' ? cursor + 1 : NULL;
    }
    return 0;
}

int launcher_node_ranks(void) {
    const int ranks = first_number(
        (const char *[]){"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE", NULL});
    return ranks > 0 ? ranks : slurm_node_ranks();
}
