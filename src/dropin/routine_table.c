#include "dropin/routine_table.h"

#include "dropin/families.h"
#include "dropin/launcher.h"
#include "dropin/loader.h"
#include "weft.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define EXEC_VARIABLE "WEFT_EXEC"

enum { SILENT, FIRST_RANK, EVERY_RANK, WRONG_LEVEL };

static Routine *called; /* in the order of their first calls */
static bool keeps_time, has_served;
static Routine outermost; /* counts a call once, though ScaLAPACK's own may make others */

static int verbosity(void) {
    const char *text = getenv("WEFT_VERBOSE");
    if (!text || !*text) {
        return SILENT;
    }
    return text[0] >= '0' && text[0] < '0' + WRONG_LEVEL && !text[1] ? text[0] - '0' : WRONG_LEVEL;
}

typedef struct {
    char name[32];
    bool excludes;
} Word;

/* Not tolower, which depends on the program's locale. */
static bool next_word(const char **list, Word *word) {
    static const char separators[] = ", ";
    const char *start = *list + strspn(*list, separators);
    *list = start + strcspn(start, separators);
    *word = (Word){.excludes = *start == '-'};
    const char *letter = start + word->excludes;
    for (size_t i = 0; letter + i < *list && i + 1 < sizeof word->name; i++) {
        word->name[i] = (char)(letter[i] >= 'A' && letter[i] <= 'Z' ? letter[i] | 0x20 : letter[i]);
    }
    return *list > start;
}

static bool selects(const Word *word, const char *name, const char *family) {
    return strcmp(word->name, name) == 0 || strcmp(word->name, family) == 0 ||
           strcmp(word->name, "all") == 0;
}

static bool is_known(const Word *word) {
#define OR_SELECTS(routine, family, ...) || selects(word, #routine, #family)
    return strcmp(word->name, "none") == 0 FOR_EACH_REPLACED_ROUTINE(OR_SELECTS);
}

/* A list that was written for a later release may name routines that this one leaves alone. */
static bool is_in_scalapack(const Word *word) {
    bool is_found = false;
    for (const char *const *prefix = (const char *[]){"", "pd", "pz", NULL}; *prefix; prefix++) {
        char symbol[sizeof word->name + 4];
        snprintf(symbol, sizeof symbol, "%s%s_", *prefix, word->name);
        is_found = is_found || (symbol[0] == 'p' && loader_find(symbol, NULL));
    }
    return is_found;
}

static void check_variables(const char *list) {
    if (verbosity() == WRONG_LEVEL) {
        launcher_abort("WEFT_VERBOSE is \"%s\": it must be 0, 1 or 2", getenv("WEFT_VERBOSE"));
    }
    for (Word word; next_word(&list, &word);) {
        if (is_known(&word)) {
            continue;
        }
        if (!is_in_scalapack(&word)) {
            launcher_abort("WEFT_ROUTINES has \"%s\": it takes all, none, families such as gemm "
                           "and routines such as pdgemm",
                           word.name);
        }
        if (!word.excludes && launcher_rank() == 0) {
            fprintf(stderr, "weft: warning: WEFT_ROUTINES has %s, which Weft does not replace\n",
                    word.name);
        }
    }
}

/* The last word that fits counts. A list that starts by excluding starts from all. */
static void choose(const char *list, Routine *routine) {
    Word word;
    routine->is_chosen = !next_word(&(const char *){list}, &word) || word.excludes;
    while (next_word(&list, &word)) {
        if (selects(&word, routine->name, routine->family)) {
            routine->is_chosen = routine->is_named = !word.excludes;
        }
    }
}

static void enrol(Routine *routine) {
    const char *list = getenv("WEFT_ROUTINES");
    list = list ? list : "";
    if (!called) {
        check_variables(list);
        keeps_time = verbosity() != SILENT;
    }
    routine->is_enrolled = true;
    choose(list, routine);
    Routine **link = &called;
    while (*link) {
        link = &(*link)->next;
    }
    *link = routine;
}

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * (int64_t)1000000000 + time.tv_nsec;
}

static void start_clock(Routine *routine) {
    if (routine->depth++ == 0) {
        routine->start = now();
    }
}

static void stop_clock(Routine *routine, bool was_served) {
    if (--routine->depth == 0) {
        CallCount *count = was_served ? &routine->served : &routine->passed_on;
        count->calls++;
        count->nanoseconds += now() - routine->start;
    }
}

bool routine_enter(Routine *routine) {
    if (!routine->is_enrolled) {
        enrol(routine);
    }
    if (keeps_time) {
        start_clock(&outermost);
        start_clock(routine);
    }
    return routine->is_chosen;
}

void routine_leave(Routine *routine, bool was_served) {
    if (keeps_time) {
        stop_clock(routine, was_served);
        stop_clock(&outermost, true);
    }
    if (was_served && !has_served) {
        has_served = true;
        unsetenv(EXEC_VARIABLE);
    }
}

void *routine_replaced(const char *symbol, void **known) {
    *known = *known ? *known : loader_find_replaced(symbol);
    if (!*known) {
        launcher_abort("a call must go to the program's own %s, but it has none: its library "
                       "must be a shared one",
                       symbol);
    }
    return *known;
}

/* Not %f, which depends on the program's locale. */
#define SECONDS "%" PRId64 ".%06" PRId64 " s"
#define SECONDS_OF(count) (count).nanoseconds / 1000000000, (count).nanoseconds / 1000 % 1000000

static void print_count(const Routine *routine, const char *fate, CallCount count) {
    if (count.calls > 0) {
        fprintf(stderr, "weft: rank %d: %s: %s %" PRId64 " call%s in " SECONDS "\n",
                launcher_rank(), routine->name, fate, count.calls, count.calls == 1 ? "" : "s",
                SECONDS_OF(count));
    }
}

/* The program may end inside a call. */
static void stop_open_clock(Routine *routine, bool was_served) {
    while (routine->depth > 0) {
        stop_clock(routine, was_served);
    }
}

/* Each rank knows only its own calls: one that makes none could not be reached to add them up. */
static void print_counts(int rank) {
    for (Routine *routine = called; routine; routine = routine->next) {
        stop_open_clock(routine, routine->is_chosen);
        print_count(routine, "served", routine->served);
        print_count(routine, "passed on", routine->passed_on);
    }
    if (called) {
        stop_open_clock(&outermost, true);
        fprintf(stderr, "weft: rank %d: together they took " SECONDS "\n", rank,
                SECONDS_OF(outermost.served));
    }
    if (has_served) {
        fprintf(stderr, "weft: rank %d: BLAS is %s, in %s%s\n", rank, weft_about(WEFT_ABOUT_BLAS),
                weft_about(WEFT_ABOUT_BLAS_FILE),
                weft_blas_most_callers() == 1 ? "; only one thread may call it" : "");
    } else if (routine_idle_words()) {
        fprintf(stderr, "weft: rank %d: %s\n", rank, routine_idle_words());
    }
}

/* `weft exec` sets the variable to its process number, and the first drop-in to serve a call or to
 * print this line removes it. A script that starts the real program leaves the line to that. */
static void tell_if_none_served(void) {
    const char *process = getenv(EXEC_VARIABLE);
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    if (process && (launcher_is_rank() ||
                    (strtol(process, NULL, 10) == getpid() && children.ru_minflt == 0))) {
        fputs("weft: nothing was served: the first rank made no call that Weft takes from a shared "
              "ScaLAPACK, COSMA, DBCSR or DBM, or only ones of a few microseconds\n",
              stderr);
        unsetenv(EXEC_VARIABLE);
    }
}

__attribute__((destructor)) static void report(void) {
    const int rank = launcher_rank();
    const bool is_asked = verbosity() == EVERY_RANK || (verbosity() == FIRST_RANK && rank == 0);
    if (is_asked && (called || launcher_is_rank())) {
        print_counts(rank);
    }
    if (rank == 0) {
        tell_if_none_served();
    }
}
