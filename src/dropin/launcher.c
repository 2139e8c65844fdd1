#include "dropin/launcher.h"

#include "dropin/loader.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Long enough for the first rank to reach the same call, and for the launcher to end the rest. */
enum { SECONDS_FOR_FIRST_RANK = 10 };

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
    const int ranks =
        first_number((const char *[]){"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", NULL});
    return ranks > 0 ? ranks : slurm_node_ranks();
}

/* Looked up by name, so that linking this does not put Weft's MPI ahead of the program's. */
bool launcher_is_rank(void) {
    int (*ask)(int *) = NULL;
    *(void **)&ask = loader_find("MPI_Initialized", NULL);
    int has_started = 0;
    return ask && ask(&has_started) == 0 && has_started;
}

void launcher_abort(const char *format, ...) {
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (launcher_rank() > 0) {
        sleep(SECONDS_FOR_FIRST_RANK);
    }
    fprintf(stderr, "weft: %s\n", cause);
    fflush(NULL);
    _Exit(1);
}
