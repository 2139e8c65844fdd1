#include "json.h"
#include "options.h"
#include "output/print.h"
#include "run/run.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Help needs no MPI, so that it works on a login node. Under a launcher, one rank prints it. */
static void print_help(Command command) {
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    if (rank && strcmp(rank, "0") != 0) {
        return;
    }
    if (command == COMMAND_HELP) {
        fputs(usage, stdout);
    } else {
        printf("weft %s\n", weft_about(WEFT_ABOUT_VERSION));
    }
}

static void *allocate_json(size_t bytes) {
    return reallocate(NULL, bytes, 1);
}

static Outcome run_under_mpi(const Options *options, Outcome parsed) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    Outcome outcome = parsed;
    if (parsed == SUCCESS && options->command == COMMAND_RUN) {
        outcome = run_jobs(options);
    } else if (parsed != SUCCESS || (outcome = print_info()) != SUCCESS) {
        print_failure();
    }
    fflush(stdout);
    MPI_Finalize();
    return outcome;
}

int main(int count, char **arguments) {
    /* Passing ulimit -f should be a failed write like any other. */
    signal(SIGXFSZ, SIG_IGN);
    cJSON_InitHooks(&(cJSON_Hooks){allocate_json, free});
    Options options;
    Outcome outcome = options_parse(count, arguments, &options);
    if (options.command == COMMAND_HELP || options.command == COMMAND_VERSION) {
        print_help(options.command);
    } else {
        outcome = run_under_mpi(&options, outcome);
    }
    options_free(&options);
    return (int)outcome;
}
