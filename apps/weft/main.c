#include "commands.h"
#include "json.h"
#include "options.h"
#include "output/print.h"
#include "output/text.h"

#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Relative to the program, since a prefix may be moved. */
static void print_manual_folder(void) {
    char *program = realpath("/proc/self/exe", NULL);
    char *beside = format_text("%s/" MANUAL_FROM_COMMAND, dirname(program));
    char *folder = realpath(beside, NULL);
    printf("\nThe manual is in %s. Begin with start.md; jobs.md lists every key.\n",
           folder ? folder : beside);
    free(folder);
    free(beside);
    free(program);
}

/* Help needs no MPI, so that it works on a login node. Under a launcher, one rank prints it. */
static void print_help(Command command) {
    if (!is_first_rank()) {
        return;
    }
    if (command == COMMAND_HELP) {
        fputs(usage, stdout);
        print_manual_folder();
    } else {
        printf("weft %s\n", weft_about(WEFT_ABOUT_VERSION));
    }
}

static void *allocate_json(size_t bytes) {
    return or_abort(malloc(bytes > 0 ? bytes : 1));
}

static Outcome run_under_mpi(const Options *options, Outcome parsed) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    Outcome outcome = parsed;
    if (parsed == SUCCESS && options->command == COMMAND_RUN) {
        outcome = run_jobs(options);
    } else if (parsed == SUCCESS && options->command == COMMAND_PLAN) {
        outcome = plan_jobs(options);
    } else if (parsed != SUCCESS || (outcome = print_info()) != SUCCESS) {
        print_failure();
    }
    standard_output_flush();
    MPI_Finalize();
    return outcome;
}

/* Like help, these work on a login node. */
static Outcome read_reports(const Options *options, Outcome outcome) {
    if (outcome == SUCCESS && is_first_rank()) {
        outcome = options->command == COMMAND_PLOT ? plot(&options->reports, options->page_path)
                                                   : compare_reports(options);
    }
    if (outcome != SUCCESS) {
        print_failure();
    }
    return outcome;
}

/* The first rank that fails ends all others. So those wait for the first rank to tell the cause,
 * and only tell theirs if it has none. */
static void print_exec_failure(void) {
    sleep(is_first_rank() ? 0 : 3);
    fprintf(stderr, "weft: %s\n", failure_message());
}

int main(int count, char **arguments) {
    cJSON_InitHooks(&(cJSON_Hooks){allocate_json, free});
    Options options;
    Outcome outcome = options_parse(count, arguments, &options);
    if (options.command == COMMAND_EXEC) {
        outcome = outcome == SUCCESS ? exec_program(&options) : outcome;
        print_exec_failure();
        options_free(&options);
        return (int)outcome;
    }
    /* Passing ulimit -f should be a failed write like any other. */
    signal(SIGXFSZ, SIG_IGN);
    if (options.command == COMMAND_HELP || options.command == COMMAND_VERSION) {
        print_help(options.command);
    } else if (options.command == COMMAND_PLOT || options.command == COMMAND_COMPARE) {
        outcome = read_reports(&options, outcome);
    } else {
        outcome = run_under_mpi(&options, outcome);
    }
    options_free(&options);
    const Outcome printed = standard_output_close();
    return (int)(outcome == SUCCESS ? printed : outcome);
}
