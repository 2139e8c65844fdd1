#include "options.h"

#include "report/rows.h"
#include "spelling.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

const char usage[] =
    "Multiply, transpose or redistribute distributed matrices, as a JSON job describes.\n"
    "\n"
    "usage: mpirun -np RANKS weft [run] JOB.json [options]\n"
    "       mpirun -np RANKS weft exec [--verbose] [--record FILE] PROGRAM [ARGUMENTS]\n"
    "       weft plan JOB.json --ranks N [options] [--set KEY=VALUE]\n"
    "       weft plot REPORT... -o PAGE.html\n"
    "       weft compare BEFORE AFTER [--max-slowdown PERCENT]\n"
    "       weft info | --help | --version\n"
    "\n"
    "Without mpirun it runs on one rank. A JOB of - is read from standard input, and --set\n"
    "alone makes a job.\n"
    "\n"
    "  --set KEY=VALUE          override a job key, such as m=8192 or a.block=32\n"
    "  --report FILE            append one record per case: JSON Lines, or CSV if FILE ends\n"
    "                           in .csv; give it twice for both\n"
    "  --resume                 skip the cases that the report already holds\n"
    "  --against NAME[=LIB.so]  also time a contender on the same data, in turns: scalapack,\n"
    "                           limit (no communication), or a library with ScaLAPACK's symbols\n"
    "  --calls                  list every local GEMM call\n"
    "  --trace FILE             write a timeline for Perfetto, with a track per rank\n"
    "  --verbose                print each case of a sweep in full, not on one line\n"
    "  --quiet                  print only warnings and errors\n"
    "\n"
    "weft exec runs a program, such as CP2K, with Weft in place of the multiplies and solvers\n"
    "of its ScaLAPACK, COSMA, DBCSR and DBM.\n"
    "\n"
    "  --verbose                end with the number and time of each routine's calls\n"
    "  --record FILE            write the calls as a job, which weft FILE replays\n"
    "\n"
    "weft plan says what a run would cost, without mpirun and without the matrices.\n"
    "\n"
    "  --ranks N                the ranks to plan for\n"
    "  --ranks-per-node R       how many share a node: all of up to 128, or else 1\n"
    "  --memory-per-node SIZE   such as 256GiB; by default, what is free on this one\n"
    "  --json                   print a line of JSON per case\n"
    "  --verbose                show each case of a sweep, before their ranking\n"
    "\n"
    "weft compare shows each case's time in one report over that in another.\n"
    "\n"
    "  --max-slowdown PERCENT   end with status 1 if a case is missing, has failed, or is\n"
    "                           slower by more than this and than noise explains\n"
    "\n"
    "A job:  {\"operation\": \"multiply\", \"size\": 4096, \"grid\": [2, 3], \"block\": 64,\n"
    "         \"a.file\": \"a.npy\", \"b.file\": \"b.npy\", \"c.save\": \"c.npy\"}\n"
    "A sweep: {\"size\": 4096, \"sweep\": {\"block\": [32, 64, 128], \"grid\": \"all\"}}\n"
    "\n"
    "Exit status: 0 all is well; 1 a result failed verification; 2 bad job, option or input\n"
    "file; 3 not enough memory, a failed write or a missing library; 4 a sweep was stopped\n"
    "by a signal and can be resumed; 5 no case failed, but one could not be verified.\n";

/* Exactly one of the three places is set. */
typedef struct {
    const char *name;
    unsigned commands; /* a bit for each that takes it */
    bool *flag;
    const char **value;
    Words *list;
} Option;

static Outcome take_option(const Option *option, const char *value) {
    if (option->flag) {
        *option->flag = true;
    } else if (!value || *value == '\0' || strncmp(value, "--", 2) == 0) {
        return FAILURE(BAD_INPUT, "--%s needs a value; see weft --help", option->name);
    } else if (option->list) {
        option->list->items[option->list->count++] = value;
    } else if (*option->value) {
        return FAILURE(BAD_INPUT, "--%s is given twice", option->name);
    } else {
        *option->value = value;
    }
    return SUCCESS;
}

static Outcome take_file(const char *path, Options *options) {
    if (options->command == COMMAND_PLOT || options->command == COMMAND_COMPARE) {
        options->reports.items[options->reports.count++] = path;
    } else if (options->job_path) {
        return FAILURE(BAD_INPUT, "one job file at a time, not both %s and %s", options->job_path,
                       path);
    } else {
        options->job_path = path;
    }
    return SUCCESS;
}

static Outcome refuse_option(const char *argument, const struct option *known) {
    Spelling spelling = spelling_start(argument + strspn(argument, "-"));
    for (; known->name; known++) {
        spelling_consider(&spelling, known->name);
    }
    return FAILURE(BAD_INPUT, "unknown option %s; did you mean --%s? See weft --help", argument,
                   spelling.nearest);
}

/* The first argument is skipped. */
static Outcome read_arguments(int count, char **arguments, Options *options) {
    enum { RUN = 1 << COMMAND_RUN, PLAN = 1 << COMMAND_PLAN, EXEC = 1 << COMMAND_EXEC };
    enum { FIRST = 256, A_FILE = 1 };
    const Option table[] = {
        {"output", 1 << COMMAND_PLOT, .value = &options->page_path},
        {"set", RUN | PLAN, .list = &options->settings},
        {"report", RUN, .list = &options->reports},
        {"against", RUN, .list = &options->contenders},
        {"calls", RUN, .flag = &options->lists_calls},
        {"resume", RUN, .flag = &options->resumes},
        {"trace", RUN, .value = &options->trace_path},
        {"quiet", RUN, .flag = &options->quiet},
        {"verbose", RUN | PLAN | EXEC, .flag = &options->verbose},
        {"record", EXEC, .value = &options->record_path},
        {"ranks", PLAN, .value = &options->ranks},
        {"ranks-per-node", PLAN, .value = &options->ranks_per_node},
        {"memory-per-node", PLAN, .value = &options->memory_per_node},
        {"json", PLAN, .flag = &options->as_json},
        {"max-slowdown", 1 << COMMAND_COMPARE, .value = &options->max_slowdown}};
    enum { OPTIONS = sizeof table / sizeof *table };
    struct option known[OPTIONS + 1] = {{0}};
    for (int i = 0, taken = 0; i < OPTIONS; i++) {
        if (table[i].commands >> options->command & 1) {
            known[taken++] = (struct option){table[i].name, !table[i].flag, NULL, FIRST + i};
        }
    }
    const bool has_program = options->command == COMMAND_EXEC; /* whose options are its own */
    const char *letters = has_program ? "+:" : options->command == COMMAND_PLOT ? "-:o:" : "-:";
    for (int at = 1, found; (found = getopt_long(count, arguments, letters, known, NULL)) >= 0;
         at = optind) {
        const int code = found == ':' ? optopt : found;
        CHECK(found == '?'      ? refuse_option(arguments[at], known)
              : found == A_FILE ? take_file(optarg, options)
                                : take_option(&table[code == 'o' ? 0 : code - FIRST], optarg));
    }
    options->program = arguments + optind;
    for (; optind < count && !has_program; optind++) { /* those after -- */
        CHECK(take_file(arguments[optind], options));
    }
    return SUCCESS;
}

static Outcome check_reports(const Options *options) {
    const Words *reports = &options->reports;
    if (options->resumes && reports->count == 0) {
        return FAILURE(BAD_INPUT, "--resume needs --report, which says what is done");
    }
    if (reports->count > MOST_REPORTS ||
        (reports->count == 2 && names_csv(reports->items[0]) == names_csv(reports->items[1]))) {
        return FAILURE(BAD_INPUT,
                       "--report is given twice for one format; the other is JSON Lines or .csv");
    }
    return SUCCESS;
}

static Outcome check_complete(const Options *options) {
    if (options->command == COMMAND_PLOT) {
        return options->reports.count > 0 && options->page_path
                   ? SUCCESS
                   : FAILURE(BAD_INPUT,
                             "plot needs a report and a page: weft plot REPORT -o PAGE.html");
    }
    if (options->command == COMMAND_COMPARE) {
        return options->reports.count == 2
                   ? SUCCESS
                   : FAILURE(BAD_INPUT, "compare needs two reports: weft compare BEFORE AFTER");
    }
    if (options->command == COMMAND_EXEC) {
        return *options->program
                   ? SUCCESS
                   : FAILURE(BAD_INPUT, "exec needs a program: mpirun weft exec PROGRAM");
    }
    if (!options->job_path && options->settings.count == 0) {
        return FAILURE(BAD_INPUT, "no job: name a file, or try --set size=2048; see weft --help");
    }
    if (options->command == COMMAND_PLAN && !options->ranks) {
        return FAILURE(BAD_INPUT, "plan needs the number of ranks: weft plan JOB.json --ranks N");
    }
    return check_reports(options);
}

static Command find_command(char **arguments) {
    const bool has_program = *arguments && strcmp(*arguments, "exec") == 0;
    for (char **cursor = arguments + has_program; *cursor && (!has_program || **cursor == '-');
         cursor++) {
        if (strcmp(*cursor, "--help") == 0 || strcmp(*cursor, "-h") == 0) {
            return COMMAND_HELP;
        }
        if (strcmp(*cursor, "--version") == 0) {
            return COMMAND_VERSION;
        }
    }
    static const char *const names[] = {"run", "plan", "plot", "compare", "exec", "info"};
    for (Command command = COMMAND_RUN; *arguments && command <= COMMAND_INFO; command++) {
        if (strcmp(*arguments, names[command]) == 0) {
            return command;
        }
    }
    return COMMAND_RUN;
}

Outcome options_parse(int count, char **arguments, Options *options) {
    char **cursor = arguments + 1;
    *options = (Options){.command = find_command(cursor),
                         .reports.items = allocate((size_t)count, sizeof(char *)),
                         .settings.items = allocate((size_t)count, sizeof(char *)),
                         .contenders.items = allocate((size_t)count, sizeof(char *))};
    if (options->command == COMMAND_INFO && count > 2) {
        return FAILURE(BAD_INPUT, "weft info takes no arguments");
    }
    if (options->command >= COMMAND_INFO) {
        return SUCCESS;
    }
    const int named = *cursor && (options->command != COMMAND_RUN || strcmp(*cursor, "run") == 0);
    CHECK(read_arguments(count - named, arguments + named, options));
    return check_complete(options);
}

void options_free(Options *options) {
    free(options->reports.items);
    free(options->settings.items);
    free(options->contenders.items);
}
