/* What a recorded program would gain: each case's time, as often as the program made its call. */
#include "output/print.h"
#include "output/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    double calls, rival_seconds, seconds;
} RoutineTotal;

static int by_name(const void *a, const void *b) {
    return strcmp(((const RoutineTotal *)a)->name, ((const RoutineTotal *)b)->name);
}

static int costliest_first(const void *a, const void *b) {
    const double first = ((const RoutineTotal *)a)->seconds;
    const double second = ((const RoutineTotal *)b)->seconds;
    return (first < second) - (first > second);
}

static void add_to(RoutineTotal *sum, const RoutineTotal *part) {
    sum->calls += part->calls;
    sum->rival_seconds += part->rival_seconds;
    sum->seconds += part->seconds;
}

/* Gives how many routines there are. */
static int merge_by_name(RoutineTotal *cases, int count) {
    qsort(cases, (size_t)count, sizeof *cases, by_name);
    int merged = 0;
    for (int i = 0; i < count; i++) {
        if (merged > 0 && by_name(&cases[merged - 1], &cases[i]) == 0) {
            add_to(&cases[merged - 1], &cases[i]);
        } else {
            cases[merged++] = cases[i];
        }
    }
    qsort(cases, (size_t)merged, sizeof *cases, costliest_first);
    return merged;
}

static void add_row(TextTable *table, const RoutineTotal *routine) {
    table_add(table, "%.*s", (int)strcspn(routine->name, "\r\n"), routine->name);
    table_add(table, "%.0f", routine->calls);
    table_add(table, "%.6f", routine->rival_seconds);
    table_add(table, "%.6f", routine->seconds);
    table_add(table, "%.6f", routine->rival_seconds - routine->seconds);
}

static void print_table(RoutineTotal *cases, int count, const char *rival, double program_seconds) {
    char *heading =
        format_text("seconds with %s", strcmp(rival, "scalapack") == 0 ? "ScaLAPACK" : rival);
    printf("\n");
    TextTable table = table_start(
        (const char *[]){"routine", "calls", heading, "seconds with Weft", "saved", NULL});
    RoutineTotal total = {.name = "total"};
    for (int i = 0, routines = merge_by_name(cases, count); i < routines; i++) {
        add_row(&table, &cases[i]);
        add_to(&total, &cases[i]);
    }
    add_row(&table, &total);
    table_finish(&table);
    free(heading);
    const double saved = total.rival_seconds - total.seconds;
    printf("Weft %s %.3g s", saved < 0 ? "loses" : "saves", fabs(saved));
    if (program_seconds > 0) {
        printf(", %.1f%% of the %.3g s of wall time that the recorded program took.\n",
               100 * fabs(saved) / program_seconds, program_seconds);
    } else {
        printf(". The record does not hold the program's wall time.\n");
    }
}

/* A recorded job has the name of its routine. */
static const char *replaced_library(const Job *job) {
    return !job_is_sparse(job)          ? "scalapack"
           : strstr(job->name, "dbcsr") ? "dbcsr=libdbcsr_c.so"
                                        : "dbm=libcp2k.so";
}

void print_replay(const Standing *standings, int count, const Contenders *contenders) {
    RoutineTotal *cases = allocate((size_t)count, sizeof *cases);
    int timed = 0;
    int missing = 0;
    double program_seconds = 0;
    for (const Standing *standing = standings; standing < standings + count; standing++) {
        const Job *job = standing->job;
        const double calls = job->recorded_calls;
        if (calls > 0 && standing->is_done && standing->outcome == SUCCESS) {
            cases[timed++] = (RoutineTotal){job->name, calls, calls * standing->score.rival_seconds,
                                            calls * standing->score.times.median};
            program_seconds = fmax(program_seconds, job_note(job, "program_seconds"));
        } else {
            missing += calls > 0;
        }
    }
    const int rival = contenders_rival(contenders);
    if (timed > 0 && rival < 0) {
        printf("\nWith --against %s, a replay ends with what the program would gain.\n",
               replaced_library(standings->job));
    } else if (timed > 0) {
        print_table(cases, timed, contenders->list[rival].name, program_seconds);
    }
    if (timed > 0 && rival >= 0 && missing > 0) {
        printf("That leaves out %d of the recorded cases, which failed or did not run.\n", missing);
    }
    free(cases);
    standard_output_flush();
}
