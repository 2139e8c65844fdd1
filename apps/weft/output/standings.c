/* A sweep on standard output: a line for each case, and the winners at the end. */
#include "job/label.h"
#include "order.h"
#include "output/print.h"
#include "output/standard.h"
#include "output/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A name may hold line feeds, and a case has one line. */
static void print_on_one_line(const char *text) {
    for (; *text; text++) {
        putchar((unsigned char)*text < ' ' ? ' ' : *text);
    }
}

static void print_setting(const Job *job) {
    print_on_one_line(job->name);
    putchar(job->setting ? ' ' : ',');
    print_on_one_line(setting_label(job).text);
}

void print_case_line(const Result *result, const Contenders *contenders, int index, int count) {
    const Job *job = &result->job;
    printf("%*d/%d ", snprintf(NULL, 0, "%d", count), index + 1, count);
    print_setting(job);
    printf("%s%s: ", job->setting ? "" : " ", job->setting ? "" : problem_label(job).text);
    if (result->is_measured) {
        printf("%s, %.1f %s", in_seconds(result->seconds.median).text, result_rate(result),
               job_rate_unit(job));
        for (int i = 0; i < contenders->count; i++) {
            printf(", %s %s (%.2fx)", contenders->list[i].name,
                   in_seconds(result->against[i].median).text,
                   result->against[i].median / result->seconds.median);
        }
        printf("; ");
    }
    if (result->outcome != SUCCESS && result->outcome != WRONG_RESULT) {
        printf("ERROR\n");
    } else if (job->verify == VERIFY_NONE) {
        printf("not verified\n");
    } else {
        print_judgement(&result->verdict);
        printf("\n");
    }
    standard_output_flush();
}

typedef struct {
    char *problem;
    const Standing *standing;
    const Standing *first; /* of its problem, in the job's order */
    int rivals;
} Entry;

static int by_problem_and_time(const void *a, const void *b) {
    const Entry *first = a;
    const Entry *second = b;
    const int order = strcmp(first->problem, second->problem);
    return order != 0
               ? order
               : compare_reals(&first->standing->score.seconds, &second->standing->score.seconds);
}

static int by_appearance(const void *a, const void *b) {
    const Entry *first = a;
    const Entry *second = b;
    return (first->first > second->first) - (first->first < second->first);
}

/* Keeps the fastest entry of each problem, and returns how many there are. */
static int keep_winners(Entry *entries, int count) {
    qsort(entries, (size_t)count, sizeof *entries, by_problem_and_time);
    int winners = 0;
    for (int i = 0; i < count; i++) {
        Entry *winner = winners > 0 ? &entries[winners - 1] : NULL;
        if (winner && strcmp(winner->problem, entries[i].problem) == 0) {
            winner->rivals++;
            winner->first = entries[i].first < winner->first ? entries[i].first : winner->first;
            free(entries[i].problem);
        } else {
            entries[winners++] = entries[i];
        }
    }
    qsort(entries, (size_t)winners, sizeof *entries, by_appearance);
    return winners;
}

static void print_winners(const Standing *standings, int count) {
    Entry *entries = allocate((size_t)count, sizeof *entries);
    int entered = 0;
    for (const Standing *standing = standings; standing < standings + count; standing++) {
        if (standing->is_done && standing->outcome == SUCCESS && standing->score.seconds >= 0 &&
            standing->job->recorded_calls == 0) {
            entries[entered++] = (Entry){format_text("%s", problem_label(standing->job).text),
                                         standing, standing, 1};
        }
    }
    const int winners = keep_winners(entries, entered);
    /* Where no problem had two settings, the list would repeat the lines above. */
    printf("%s", winners < entered ? "\nBest setting per problem:\n" : "");
    for (const Entry *entry = entries; entry < entries + winners; entry++) {
        const Standing *best = entry->standing;
        if (winners < entered) {
            printf("  %s: %s, %.1f %s, best of %d: case %d, ", entry->problem,
                   in_seconds(best->score.seconds).text, best->score.rate, job_rate_unit(best->job),
                   entry->rivals, (int)(best - standings) + 1);
            print_on_one_line(best->job->setting ? setting_label(best->job).text : best->job->name);
            printf("\n");
        }
        free(entry->problem);
    }
    free(entries);
}

void print_standings(const Standing *standings, int count) {
    print_winners(standings, count);
    int done = 0;
    int fine = 0;
    int wrong = 0;
    int inconclusive = 0;
    for (const Standing *standing = standings; standing < standings + count; standing++) {
        done += standing->is_done;
        fine += standing->is_done && standing->outcome == SUCCESS;
        wrong += standing->outcome == WRONG_RESULT;
        inconclusive +=
            standing->is_done && standing->outcome == SUCCESS && standing->score.is_inconclusive;
    }
    printf("\n%d of %d cases are done: %d ok, %d failed verification, %d with an error\n", done,
           count, fine, wrong, done - fine - wrong);
    if (inconclusive > 0) {
        printf("Verification was inconclusive for %d of the ok cases\n", inconclusive);
    }
    standard_output_flush();
}
